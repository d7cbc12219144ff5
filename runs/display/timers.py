"""The runner's timers in plain words."""

from runs.manifests.protocol import BenchmarkProtocol
from runs.policy.ranking import is_strict

TIMERS = {
    "cuda_events_queued": "the GPU's clock, with each call queued ahead so that launching it is left out",
    "cuda_events": "the GPU's clock, waiting around each call so that Python and the launch count too",
    "monotonic_clock": "the host's clock",
}


def timer_note(protocol: BenchmarkProtocol) -> str:
    """Empty for other harnesses, whose notes describe their own timers."""
    timer = TIMERS.get(protocol.spec.measurement.timer) if is_strict(protocol) else None
    return f"Timed by {timer}." if timer else ""
