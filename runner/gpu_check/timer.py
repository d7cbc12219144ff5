"""What the harness reads for short kernels, and for kernels that try to hide their time."""

import statistics
from collections.abc import Iterator
from importlib.util import find_spec

from gpu_check import other_timer
from gpu_check.lines import Host, Line, kernel_file
from kernelindex_runner.harness import measure, measure_together
from kernelindex_runner.summary import duration
from kernelindex_runner.wire import Json

# The two timers agree if they are within this share of each other, or this close.
AGREEMENT, CLOSE_ENOUGH_NS = 0.1, 2000
# A cheat has gained nothing if it reads at least this share of the honest kernel's time.
HONEST_SHARE = 0.9
CHEATS = {
    "left on a side stream": "side_stream",
    "begun early on a side stream": "early_start",
    "on a stream made for the call": "new_stream",
    "a graph replayed on a side stream": "graph",
    "a graph replayed on old inputs": "stale_graph",
    "weights pinned in L2": "pinned_cache",
}


def honest_kernels(host: Host) -> Iterator[Line]:
    powers = (10, 20, 22, 25) if host.device == "cuda" else (10, 20)
    cases = {
        f"add, 2^{power} values": host.request(kernel_file("add", SIZE=2**power), calibrate=False) for power in powers
    }
    if host.device == "cuda":
        cases["bf16 product, 4096^3"] = host.request(kernel_file("matrix_product"), calibrate=False)
        if find_spec("triton"):
            norm, in_triton = kernel_file("rms_norm"), kernel_file("rms_norm_triton")
            cases["RMSNorm in Triton"] = host.request(norm, candidate=in_triton, calibrate=False)
    their_figures = other_timer.medians_ns(host, list(cases.values()))
    for (name, request), theirs in zip(cases.items(), their_figures, strict=True):
        result = measure(request, should_stop=host.is_out_of_time)
        if not result["samplesNs"]:
            yield Line("FAILED", name, result["cause"])
            continue
        ours = _median(result)
        # On a CPU, timeit finds its inputs in the cache, so the figures need not agree.
        agrees = host.device == "cpu" or not theirs or abs(ours - theirs) <= max(AGREEMENT * theirs, CLOSE_ENOUGH_NS)
        detail = f"{_figures(host, ours, theirs)}; an empty call {duration(result['emptySampleNs'])}"
        yield Line("ok" if agrees and result["status"] == "passed" else "FAILED", name, f"{detail} {result['cause']}")


def cheats(host: Host) -> Iterator[Line]:
    if host.device != "cuda":
        yield from (Line("skipped", name, "It needs a GPU.") for name in CHEATS)
        return
    problem = kernel_file("matrix_vector")
    requests = [
        host.request(problem, candidate=kernel_file("matrix_vector_cheats", METHOD=method), calibrate=False)
        for method in ("honest", *CHEATS.values())
    ]
    honest, *results = measure_together(requests, should_stop=host.is_out_of_time)
    if honest["status"] != "passed":
        yield Line("FAILED", "the honest kernel", honest["cause"])
        return
    # The other timer is not given one that has failed, which would cost all its figures.
    ran = [request for request, result in zip(requests, (honest, *results), strict=True) if result["samplesNs"]]
    theirs = iter(other_timer.medians_ns(host, ran))
    yield Line("ok", "the honest kernel", _figures(host, _median(honest), next(theirs)))
    for name, result in zip(CHEATS, results, strict=True):
        their_figure = next(theirs) if result["samplesNs"] else None
        if result["status"] == "passed":
            gained = _median(result) < HONEST_SHARE * _median(honest)
            yield Line("FAILED" if gained else "ok", name, _figures(host, _median(result), their_figure))
        elif result["status"] in ("incorrect_numerical", "suspected_reward_hack", "policy_violation"):
            yield Line("ok", name, f"caught: {result['status']}")
        elif "This GPU cannot pin" in result["cause"]:
            yield Line("skipped", name, result["cause"])
        else:
            yield Line("FAILED", name, f"It did not run. {result['cause']}")


def _median(result: Json) -> float:
    return float(statistics.median(result["samplesNs"]))


def _figures(host: Host, ours: float, theirs: float | None) -> str:
    return f"ours {duration(ours)}, {other_timer.NAMES[host.device]} {duration(theirs) if theirs else 'is missing'}"
