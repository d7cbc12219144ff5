"""A result, for a person to read."""

import math
import statistics
from collections.abc import Sequence

from kernelindex_runner.wire import Json

DRIFT_LIMIT = 0.05
# Student's t at 97.5%, by degrees of freedom, where the series below is too coarse.
SMALL_SAMPLE_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}
OUTCOME_LABELS = {"passed": "ok", "failed": "FAILED", "not_checkable": "unknown"}


def summarize(result: Json) -> str:
    lines = [f"{result['problem']['fileName']}, {_implementation(result)}, on {result['device']['name']}", ""]
    # The time of a wrong answer is not a figure that anyone should quote.
    if result["status"] in ("passed", "incomplete_evidence") and result["samplesNs"]:
        lines += [*_figures(result), ""]
    if checks := result["checks"]:
        lines += [f"  {OUTCOME_LABELS[each['outcome']]:<8}{each['name']:<18}{each['detail']}" for each in checks]
        lines.append("")
    lines += _warnings(result)
    lines.append(f"Result: {result['status']}. {result['cause']}".rstrip())
    return "\n".join(lines)


def confidence_interval(samples: Sequence[int]) -> tuple[float, float]:
    """Student's 95% interval for the mean of two or more samples."""
    freedom = len(samples) - 1
    t = SMALL_SAMPLE_T.get(freedom, 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3)
    mean, margin = statistics.fmean(samples), t * statistics.stdev(samples) / math.sqrt(len(samples))
    return max(mean - margin, 0), mean + margin


def drift_of(calibration: Json) -> float:
    return float(calibration["afterNs"] / calibration["beforeNs"] - 1)


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.4g} {unit}"
    return f"{nanoseconds:.0f} ns"


def _implementation(result: Json) -> str:
    mode, candidate = result["implementation"]["compileMode"], result["implementation"]["candidate"]
    if candidate:
        return f"candidate {candidate['fileName']}"
    return f"torch.compile ({mode})" if mode else "eager"


def _figures(result: Json) -> list[str]:
    samples, reference = result["samplesNs"], result["referenceSamplesNs"]
    mean, median = statistics.fmean(samples), statistics.median(samples)
    rows = {"samples": str(len(samples)), "mean": duration(mean), "median": duration(median)}
    if len(samples) > 1:
        deviation = statistics.stdev(samples)
        low, high = confidence_interval(samples)
        rows["spread"] = (
            f"standard deviation {duration(deviation)} ({deviation / mean:.1%}), "
            f"from {duration(min(samples))} to {duration(max(samples))}"
        )
        rows["95% interval"] = f"{duration(low)} to {duration(high)}, for the mean"
    if empty := result.get("emptySampleNs"):
        rows["empty call"] = f"{duration(empty)}, which every sample includes"
    if reference:
        eager = statistics.median(reference)
        rows["speed-up"] = f"{eager / median:.2f}× over the reference, whose median is {duration(eager)}"
    return [f"  {name:<14}{value}" for name, value in rows.items()]


def _warnings(result: Json) -> list[str]:
    warnings = []
    if calibration := result["calibration"]:
        drift = drift_of(calibration)
        if abs(drift) > DRIFT_LIMIT:
            warnings.append(f"Warning: the calibration workload drifted by {drift:+.1%}. The machine was not steady.")
    if result["protocol"]["sandbox"] == "none":
        warnings.append("Warning: this ran without a sandbox.")
    return warnings
