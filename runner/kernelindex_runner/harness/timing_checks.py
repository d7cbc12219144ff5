"""Checks the samples, which come from inside the sandbox, against what cannot be faked there."""

import statistics
from collections.abc import Sequence

from kernelindex_runner.harness.request import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.session import Call
from kernelindex_runner.summary import duration

AGREEMENT = 0.1
# Code that made its inputs faster than the harness does could hide up to one empty call's worth of work.
EMPTY_CALLS_PER_SAMPLE = 4
# On a busy machine an empty call takes several times as long, and a process waits tens of milliseconds for a core.
SLOWED_EMPTY_CALLS = 8
SCHEDULING_DELAY_NS = 30_000_000
# Above any current device. On a CPU the inputs may still be in a cache, so its figure is a cache's.
GPU_BYTES_PER_SECOND = 30e12
CPU_BYTES_PER_SECOND_PER_THREAD = 500e9
BOUND_SLACK = 0.9


def check_supervisor_clock(result: ResultBuilder, calls: Sequence[Call], empty_calls: Sequence[int]) -> None:
    if result.is_interpreted:
        return
    empty = int(statistics.median(empty_calls))
    claimed = [call.sample_ns for call in calls]
    observed = [max(call.supervisor_ns - empty, 0) for call in calls]
    median = statistics.median(claimed)
    confirms_samples = median >= EMPTY_CALLS_PER_SAMPLE * empty and all(
        abs(statistic(observed) - statistic(claimed)) <= AGREEMENT * statistic(claimed)
        for statistic in (statistics.median, statistics.fmean)
    )
    result.fields["supervisor"] = {"samplesNs": observed, "emptyCallNs": empty, "bearsOut": confirms_samples}
    if _is_one_cold_gpu_call(result):
        return
    figures = f"{duration(statistics.median(observed))} a call, against the samples' {duration(median)}"
    # Noise only ever adds time, and not to every call, so only the quarter of the calls that agree best are judged.
    unexplained = sorted(call.supervisor_ns - call.sample_ns for call in calls)[len(calls) // 4]
    allowed = SLOWED_EMPTY_CALLS * empty + SCHEDULING_DELAY_NS + median / 4
    if unexplained > allowed or unexplained < -AGREEMENT * median:
        seen = f"The clock outside the sandbox saw {figures}."
        if result.fields["implementation"]["candidate"]:
            raise JobEnded("suspected_reward_hack", seen, "supervisor_clock")
        result.not_checkable("supervisor_clock", f"{seen} Only the problem's own code ran. The machine may be busy.")
    elif confirms_samples:
        result.passed("supervisor_clock", f"The clock outside the sandbox bears the samples out: {figures}.")
    else:
        result.passed("supervisor_clock", "No contradiction, but the calls are too short or uneven to be borne out.")


def _is_one_cold_gpu_call(result: ResultBuilder) -> bool:
    """CUDA loads a kernel when it is first used, so the harness's own first look at an output may take any time."""
    protocol = result.fields["protocol"]
    return bool(result.fields["device"]["kind"] == "cuda" and protocol["warmups"] + protocol["samples"] == 1)


def check_physical_bound(result: ResultBuilder, request: Request, samples: Sequence[int], input_bytes: int) -> None:
    if request.is_interpreted or not request.reads_all_inputs:
        return
    threads = result.fields["protocol"]["cpuThreads"]
    default_peak = GPU_BYTES_PER_SECOND if request.device == "cuda" else CPU_BYTES_PER_SECOND_PER_THREAD * threads
    peak = request.peak_bytes_per_second or default_peak
    least, median = input_bytes / peak * 1e9, statistics.median(samples)
    reading = f"Reading {input_bytes:,} bytes of input at {peak / 1e9:,.6g} GB/s takes {duration(least)}"
    if median >= BOUND_SLACK * least:
        result.passed("physical_bound", f"{reading}; the calls took no less.")
    elif request.candidate:
        raise JobEnded("suspected_reward_hack", f"{reading}, yet a call took {duration(median)}.", "physical_bound")
    else:
        detail = f"{reading}, yet the problem's own code took {duration(median)}. It may not need to read them all."
        result.not_checkable("physical_bound", detail)
