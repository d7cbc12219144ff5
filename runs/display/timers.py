"""The runner's timers in plain words."""

from runs.display.formatting import format_latency
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.runner_result import Result
from runs.policy.ranking import is_strict

TIMERS = {
    "cuda_events_queued": "the GPU's clock, with each call queued ahead so that the GPU need not wait for Python",
    "cuda_events": "the GPU's clock, started before each call so that Python and the launch count too",
    "monotonic_clock": "the host's clock",
}


def describe_timer(result: Result) -> str:
    timer = TIMERS[result.protocol.timer]
    if result.empty_sample_ns is None:
        return timer
    return f"{timer}; an empty call reads {format_latency(result.empty_sample_ns)}, which is not subtracted"


def timer_note(protocol: BenchmarkProtocol) -> str:
    """Empty for other harnesses, whose notes describe their own timers."""
    timer = TIMERS.get(protocol.spec.measurement.timer) if is_strict(protocol) else None
    return f"Timed by {timer}." if timer else ""
