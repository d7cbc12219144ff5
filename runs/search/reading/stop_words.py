"""Words that filter nothing. A title that has one of them comes first."""

from itertools import pairwise

_GRAMMAR = """
    a about actually again all also am an and another any anybody anyone anything are around as at be because been
    being between but by can could did do does doing dont each else even ever every for from get gets give going had
    has have having he hello here hey hi how i if im in into is it its just let lets like ll may me might more much
    must my need now of on one or other our out over own per please really s same she should show since so some
    somebody someone something still such t tell than thanks that the their them then there these they thing things
    this those though to too under until us use used uses using ve versus very via vs want was we well were what
    whats when where whether which while who whose why will with within would yet you your
"""
_ASKING = """
    achievable achieve achieves alternative alternatives answer available beat beats best better case cases check
    choice choices choose compare compared comparison compute computing cost current currently difference
    differences download efficient example examples exist exists expect expected explain far fast faster fastest
    figure figures find good got great help highest ideal improve improvement info information install interested
    know known latest lead leader leaderboard leaderboards leaders leading leads learn least left less list long
    look looking looks lowest made make makes many matter modern most needs new newest nice offer optimal optimised
    optimized option options perform performs pick popular possible prefer provide provides question quick quickest
    rank ranking reach reaches real recommend recommended right room save saves search see slow slower sota suggest
    support supported supports take takes think today top try typical understand usual usually way ways win winner
    winners winning wins work works world worth write writing written wrote
"""
# What every answer is about, or shows anyway.
_OF_ANY_ANSWER = """
    accelerator accelerators algorithm bandwidth baseline baselines benchmark benchmarked benchmarks card ceiling
    chip chips close code cuda data dtype efficiency entrant entrants entries entry floor flops
    framework frameworks gain gpu gpus hardware headroom impl implementation implementations kernel kernels latency
    level library limit measured mfu ms numbers op operation operations operator ops pass peak percent perf
    performance precision problem problems py record records result results roofline run running runs shape shapes
    size sizes sol source speed speeds speedup speedups stats submission submissions tflop tflops theoretical
    throughput time timing timings utilisation utilization version workload workloads
"""

STOP_WORDS = frozenset(f"{_GRAMMAR} {_ASKING} {_OF_ANY_ANSWER}".split())
# These set two things against each other.
COMPARING_WORDS = frozenset({"vs", "versus", "or", "than", "against", "beat", "beats"})


def without_stop_words(words: list[str]) -> list[str]:
    """The letter that ends "matmul transposed a" is part of a name, and so is the one that begins `t5`."""
    ends_a_name = len(words) > 1 and words[-1] == "a" and words[-2] not in STOP_WORDS
    begin_names = {word for word, after in pairwise(words) if word in ("s", "t") and after.isdigit()}
    return [word for word in words if word not in STOP_WORDS or word in begin_names] + (["a"] if ends_a_name else [])
