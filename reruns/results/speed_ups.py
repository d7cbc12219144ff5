"""The speed-up that a run claims over its reference, beside the one that a rerun measured. It decides no verdict."""

from dataclasses import dataclass

from reruns.results.signed import Payload
from reruns.results.verdicts import claimed_ns, is_within_band, statistic_of
from runs.manifests.entry import Entry
from runs.manifests.fields import NANOSECONDS_PER


@dataclass(frozen=True)
class SpeedUps:
    published: float
    measured: float
    holds: bool


def compare_speed_ups(original: Entry, rerun: Payload, eager_ns: float | None) -> SpeedUps | None:
    """Both are over the problem's own code run eagerly, in the original's statistic.

    `eager_ns` is that code's figure in the original's group, which counts where the run states none of its own.
    """
    result, statistic = rerun.result, original.statistic
    if not (result.reference_interleaved and result.is_timed):
        return None
    published = _ratio(_stated_reference_ns(original) or eager_ns, claimed_ns(original))
    measured = _ratio(statistic_of(result.reference_samples_ns, statistic), statistic_of(result.samples_ns, statistic))
    if not (published and measured):
        return None
    # A ratio of 0.98 is within the band of 1.07, and is no speed-up.
    is_lost = measured <= 1 < published
    return SpeedUps(published, measured, is_within_band(measured, published, rerun.job.band_percent) and not is_lost)


def _stated_reference_ns(original: Entry) -> float | None:
    run = original.run.spec
    for each in run.measurements or ():
        # The runner's own results.
        if (each.metric, each.unit, each.statistic) == ("reference_latency", "ns", original.statistic):
            return each.value
    # Traces, whose harnesses time the definition's reference as they time the solution.
    metrics = (run.source_native and run.source_native.metrics) or {}
    return metrics.get("reference_latency_ms", 0) * NANOSECONDS_PER["ms"] or None


def _ratio(reference_ns: float | None, own_ns: float | None) -> float | None:
    """A manifest may state any number, so only a time counts."""
    return reference_ns / own_ns if reference_ns and own_ns and 1 <= reference_ns <= 10**15 else None
