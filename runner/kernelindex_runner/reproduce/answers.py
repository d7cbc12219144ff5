"""What the measurements say: of the published figure, and of one's own kernel against the published one."""

import math
import statistics
from collections.abc import Callable, Sequence

from kernelindex_runner.reproduce.published import PublishedRun
from kernelindex_runner.summary import duration
from kernelindex_runner.wire import Json

# A site ties two runs whose medians are this close, or whose intervals overlap.
TIE_PERCENT = 2
_STATISTICS: dict[str, Callable[[Sequence[int]], float]] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "min": min,
    "minimum": min,
}


def against_the_published_figure(run: PublishedRun, result: Json) -> str:
    if not run.is_same_device:
        return other_device(run, result["device"]["name"])
    if result["status"] != "passed":
        return f"The published code ended as {result['status']} here, so no figure is compared with the published one."
    if not (run.latency_ns and run.statistic in _STATISTICS):
        return "The run has no published latency to compare with."
    here = _STATISTICS[run.statistic](result["samplesNs"])
    return (
        f"The published {run.statistic} is {duration(run.latency_ns)}. "
        f"Here, on the same model of device, it is {duration(here)} ({here / run.latency_ns - 1:+.1%})."
    )


def other_device(run: PublishedRun, device_name: str) -> str:
    return (
        f"The run is from {run.hardware}, and this is {device_name}. "
        "A time measured here neither confirms nor contradicts the published one."
    )


def am_i_faster(published: Json, own: Json) -> str:
    if own["status"] != "passed":
        return f"No answer: {_fault('your kernel', own)}."
    if published["status"] != "passed":
        return f"No answer: {_fault('the published code', published)}."
    theirs, mine = statistics.median(published["samplesNs"]), statistics.median(own["samplesNs"])
    medians = f"Its median is {duration(mine)}, against {duration(theirs)}, on {own['device']['name']}."
    if not own.get("referenceInterleaved"):
        medians += " They could not take turns here, so the difference includes any drift of the machine."
    intervals = median_interval(published["samplesNs"]), median_interval(own["samplesNs"])
    if not (intervals[0] and intervals[1]):
        return f"Too few samples to tell whether your kernel is faster. {medians}"
    faster, slower = sorted((mine, theirs))
    overlap = intervals[0][0] <= intervals[1][1] and intervals[1][0] <= intervals[0][1]
    if overlap or slower * 100 <= faster * (100 + TIE_PERCENT):
        return f"Too close to call: your kernel is within the noise of the published code. {medians}"
    # A timer can read zero for a call that launches nothing.
    factor = f"{slower / faster:.2f}× " if faster else ""
    if mine < theirs:
        return f"Yes: your kernel is {factor}faster than the published code. {medians}"
    return f"No: your kernel is {factor}slower than the published code. {medians}"


def median_interval(samples: Sequence[int]) -> tuple[int, int] | None:
    """The 95% interval from order statistics, as a site works it out. None for fewer than 8 samples."""
    ordered = sorted(samples)
    outer = math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered)))
    return (ordered[outer - 1], ordered[-outer]) if outer >= 1 else None


def _fault(whose: str, result: Json) -> str:
    if result["status"] == "incomplete_evidence" and result.get("interpreted"):
        return f"{whose} ran under Triton's interpreter, and was not timed"
    if result["status"] == "incomplete_evidence":
        return f"not every check could be made of {whose}"
    return f"{whose} ended as {result['status']}"
