"""Words that filter nothing. A title that has one of them comes first."""

_GRAMMAR = """
    a about all an and any anyone anything are as at be been by can could did do does doing for from get gets give
    has have how i if in is it its me much my need of on one or our over please s should show so some than that the
    their them there these this to us use used uses using ve versus vs want was we what when where which who whose
    why will with would you your
"""
_ASKING = """
    available beat beats best better choose compare compared comparison current currently efficient far fast faster
    fastest find good help highest know known lead leader leaderboard leaderboards leaders leading leads least left
    less list long looking lowest made make makes many most need needs now optimal optimised optimized pick quick
    quickest rank ranking recommend recommended right save saves see sota take takes top try win winner winners
    winning wins written wrote
"""
# What every answer is about, or shows anyway.
_OF_ANY_ANSWER = """
    bandwidth benchmark benchmarked benchmarks card ceiling close code cuda data dtype efficiency entrant entrants
    entries entry floor flops gain gpu gpus hardware headroom impl implementation implementations kernel kernels
    latency level library limit measured mfu numbers op operation operations operator ops pass peak percent perf
    performance precision problem problems py result results roofline run running runs shape shapes size sizes sol
    speed speedup submission submissions tflops theoretical throughput time timing timings utilisation utilization
    version
"""

STOP_WORDS = frozenset(f"{_GRAMMAR} {_ASKING} {_OF_ANY_ANSWER}".split())
# These set two things against each other.
COMPARING_WORDS = frozenset({"vs", "versus", "or", "than", "against", "beat", "beats"})
