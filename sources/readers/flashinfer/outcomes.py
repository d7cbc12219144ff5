"""What an evaluation found: its status, time, errors and log."""

import math
import re
from dataclasses import dataclass

from runs.manifests.fields import to_nanoseconds
from runs.manifests.run import Correctness, Latency, Status, Timing
from sources.kit.privacy import scrub
from sources.readers.flashinfer.conditions import STATISTIC
from sources.readers.flashinfer.documents import Errors, Evaluation, Performance
from sources.readers.flashinfer.layout import Unusable
from sources.readers.flashinfer.operations import COMPARATOR
from sources.readers.flashinfer.texts import as_artifact

_STATUSES: dict[str, Status] = {
    "PASSED": "passed",
    "INCORRECT_NUMERICAL": "incorrect_numerical",
    "INCORRECT_SHAPE": "incorrect_shape",
    "INCORRECT_DTYPE": "incorrect_dtype",
    "RUNTIME_ERROR": "runtime_error",
    "COMPILE_ERROR": "compile_error",
    "TIMEOUT": "timeout",
    "INVALID_REFERENCE": "invalid_reference",
    "REWARD_HACK": "suspected_reward_hack",
}
_SHORTEST_MS, _LONGEST_MS = 1e-6, 1e9
_TIMER_FALLBACK = re.compile(r"cupti.{0,200}fall(?:ing|s)? ?back", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    status: Status
    timing: Timing | None
    # Upstream's own figures, which are shown and never ranked.
    metrics: dict[str, float] | None
    correctness: Correctness | None
    log: bytes
    remarks: tuple[str, ...]


def outcome_of(evaluation: Evaluation) -> Outcome:
    status = _STATUSES.get(evaluation.status.upper())
    if status is None:
        raise Unusable(f"evaluation.status is {evaluation.status}, which is none of {', '.join(_STATUSES)}")
    passed = status == "passed"
    performance = evaluation.performance if passed else None
    if passed and performance is None:
        raise Unusable("it passed, but evaluation.performance is missing")
    log = evaluation.log if isinstance(evaluation.log, str) and evaluation.log.strip() else ""
    remarks = _remarks_on(evaluation.correctness)
    if passed and _TIMER_FALLBACK.search(log):
        remarks.append("The log says that CUPTI was missing, so this run was timed with CUDA events.")
    return Outcome(
        status=status,
        timing=_timing(performance.latency_ms) if performance else None,
        metrics=_metrics(performance) if performance else None,
        correctness=_correctness(evaluation.correctness) if evaluation.correctness else None,
        log=b"" if passed else as_artifact(scrub(log)),
        remarks=tuple(remarks),
    )


def _timing(milliseconds: float) -> Timing:
    if not _SHORTEST_MS <= milliseconds <= _LONGEST_MS:
        raise Unusable(
            f"evaluation.performance.latency_ms is {milliseconds:g}, "
            "which is not between a nanosecond and a million seconds"
        )
    return Timing(primary_statistic=STATISTIC, latency_ns=Latency(mean=to_nanoseconds(milliseconds, "ms")))


def _metrics(performance: Performance) -> dict[str, float]:
    stated = {
        "latency_ms": performance.latency_ms,
        "reference_latency_ms": performance.reference_latency_ms,
        "claimed_speedup": performance.speedup_factor,
    }
    # Zero means that the reference was not timed.
    return {name: value for name, value in stated.items() if value and 0 < value < math.inf}


def _correctness(errors: Errors) -> Correctness:
    ratio = (errors.extra or {}).get("matched_ratio")
    return Correctness(
        comparator=COMPARATOR,
        maximum_absolute_error=_if_finite(errors.max_absolute_error),
        maximum_relative_error=_if_finite(errors.max_relative_error),
        matched_ratio=float(ratio) if type(ratio) in (int, float) and ratio is not None and 0 <= ratio <= 1 else None,
    )


def _if_finite(error: float | None) -> float | None:
    return error if error is not None and math.isfinite(error) else None


def _remarks_on(errors: Errors | None) -> list[str]:
    """A manifest holds only finite numbers, so the others are told in words."""
    bounds = {"absolute": errors.max_absolute_error, "relative": errors.max_relative_error} if errors else {}
    return [
        f"The largest {kind} error was {'not a number (NaN)' if math.isnan(error) else 'infinite'}."
        for kind, error in bounds.items()
        if error is not None and not math.isfinite(error)
    ]
