"""From a trace to its run: how and where it was timed, and the status, time, errors and log that were found."""

import math
import re
from functools import lru_cache

from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment, Framework, Software
from runs.manifests.fields import to_nanoseconds
from runs.manifests.operation import OperationSpec
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.run import Correctness, Evidence, Status, Timing
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.gpus import hardware_named
from sources.kit import build
from sources.kit.privacy import scrub
from sources.kit.reader import BadResult
from sources.readers.flashinfer.documents import Environment, Errors, Performance, Trace
from sources.readers.flashinfer.names import as_artifact, distinct_tokens
from sources.readers.flashinfer.operations import COMPARATOR
from sources.readers.flashinfer.solutions import Code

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


def environment_of(environment: Environment) -> ExecutionEnvironment:
    return _environment(environment.hardware, tuple(environment.versions.items()))


@lru_cache
def _environment(gpu: str, stated: tuple[tuple[str, str], ...]) -> ExecutionEnvironment:
    hardware, tokens = hardware_named(gpu), distinct_tokens(dict(stated))
    versions = {tokens[name]: version for name, version in stated}
    title = " · ".join([hardware.name, *(f"{name} {version}" for name, version in versions.items())])
    torch, cuda = versions.pop("torch", None), versions.pop("cuda", None)
    framework = Framework(name="pytorch", version=torch) if torch else None
    software = Software(cuda_toolkit=cuda, framework=framework, libraries=versions or None)
    return build.environment(build.metadata(title, title=title[:200]), hardware, software)


def trace_entry(
    trace: Trace,
    *,
    name: str,
    title: str,
    operation: OperationSpec,
    workload: WorkloadCase,
    code: Code,
    reference: bytes,
    protocol: BenchmarkProtocol,
    source: SourceInfo,
    external_id: str,
    provenance: Provenance,
    last_remark: str | None,
) -> Entry:
    evaluation = trace.evaluation
    status = _STATUSES.get(evaluation.status.upper())
    if status is None:
        raise BadResult(f"evaluation.status is {evaluation.status}, which is none of {', '.join(_STATUSES)}")
    passed = status == "passed"
    performance = evaluation.performance if passed else None
    if passed and performance is None:
        raise BadResult("it passed, but evaluation.performance is missing")
    log = evaluation.log if isinstance(evaluation.log, str) and evaluation.log.strip() else ""
    published_log = b"" if passed else as_artifact(scrub(log))
    remarks = [*provenance.remarks, *_remarks_on(evaluation.correctness)]
    if passed and _TIMER_FALLBACK.search(log):
        remarks.append("The log says that CUPTI was missing, so this run was timed with CUDA events.")
    remarks += [remark for remark in (code.remark, last_remark) if remark]
    return build.entry(
        name=name,
        title=title,
        operation=operation,
        workload=workload,
        implementation=code.implementation,
        protocol=protocol,
        environment=environment_of(evaluation.environment),
        source=source,
        benchmark=trace.definition,
        external_id=external_id,
        observed_at=evaluation.timestamp,
        status=status,
        correctness=_correctness(evaluation.correctness) if evaluation.correctness else None,
        timing=_timing(performance.latency_ms, protocol.spec.measurement.primary_statistic) if performance else None,
        metrics=_metrics(performance) if performance else None,
        evidence=Evidence(logs=build.artifact_ref(published_log)) if published_log else None,
        artifacts=[code.source, reference, published_log],
        provenance=provenance.model_copy(update={"remarks": tuple(remarks)}),
    )


def _timing(milliseconds: float, statistic: str) -> Timing:
    if not _SHORTEST_MS <= milliseconds <= _LONGEST_MS:
        raise BadResult(
            f"evaluation.performance.latency_ms is {milliseconds:g}, "
            "which is not between a nanosecond and a million seconds"
        )
    return build.timing(statistic, to_nanoseconds(milliseconds, "ms"))


def _metrics(performance: Performance) -> dict[str, float]:
    """Upstream's own figures, which are shown and never ranked."""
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
