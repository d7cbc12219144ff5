"""The one way to build a run: a function for each manifest, and `entry` to join them.

Only metadata stays out of digests. So neither the defaults here nor the other texts that a reader gives may change.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from runs.manifests import implementation as code
from runs.manifests import run
from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.environment import EnvironmentBody, ExecutionEnvironment, Hardware, Software
from runs.manifests.fields import ArtifactRef, format_instant
from runs.manifests.identity import digest_of_bytes, make_name
from runs.manifests.metrics import RATE_UNITS
from runs.manifests.operation import Argument, Axis, OperationBody, OperationSpec, Reference, Semantics, TensorType
from runs.manifests.protocol import BenchmarkProtocol, Comparability, Harness, Method, ProtocolBody
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.suite import AnyWorkload
from runs.manifests.workload import DTYPE_SCALAR, OPAQUE, Scalar, Tensor, Tolerance, WorkloadBody, WorkloadCase
from runs.vocabulary.gpus import hardware_named

VARIABLE = Axis(role="variable", type="integer")
CONSTANT = Axis(role="constant", type="integer")
_UNKNOWN = TensorType(shape=["unknown"], dtype=OPAQUE)


def metadata(*words: str, title: str | None = None, labels: dict[str, str] | None = None) -> Metadata:
    """The words make up its name."""
    return Metadata(name=make_name(*words), title=title, labels=labels)


def operation(
    about: Metadata,
    *,
    family: str,
    axes: dict[str, Axis],
    expression: str | None = None,
    inputs: Sequence[Argument] = (Argument(name="inputs", tensor=_UNKNOWN),),
    outputs: Sequence[Argument] = (Argument(name="outputs", tensor=_UNKNOWN),),
    reference: ArtifactRef | None = None,
) -> OperationSpec:
    """Without inputs or a Python `reference`, only the `expression` tells it from others of its family."""
    spec = OperationBody(
        family=family,
        axes=axes,
        inputs=list(inputs),
        outputs=list(outputs),
        semantics=Semantics(expression=expression, mutation="none", determinism="unspecified"),
        reference=Reference(language="python", artifact=reference) if reference else None,
    )
    return OperationSpec(metadata=about, spec=spec)


def workload(
    about: Metadata,
    operation: OperationSpec,
    *,
    axes: Mapping[str, int],
    tensors: dict[str, Tensor] | None = None,
    scalars: dict[str, Scalar] | None = None,
    dtype: str | None = None,
    comparator: str = "not_asserted",
) -> WorkloadCase:
    """`dtype` is for a source that names a precision and describes no arguments."""
    if dtype:
        scalars = (scalars or {}) | {DTYPE_SCALAR: Scalar(dtype=dtype, value=0)}
    spec = WorkloadBody(
        operation_spec_digest=operation.digest,
        axes=dict(axes),
        tensors=tensors or {},
        scalars=scalars or None,
        correctness=_tolerance(comparator),
    )
    return WorkloadCase(metadata=about, spec=spec)


@lru_cache
def _tolerance(comparator: str) -> Tolerance:
    return Tolerance(comparator=comparator)


def implementation(
    about: Metadata,
    operation: OperationSpec,
    entry_point: code.EntryPoint,
    *,
    is_baseline: bool = False,
    repository: str | None = None,
    version: str | None = None,
    source: code.SourceFile | None = None,
    licence: str | None = None,
    is_licence_checked: bool = True,
) -> code.ImplementationRevision:
    if is_baseline:
        about = about.model_copy(update={"labels": (about.labels or {}) | code.BASELINE_LABELS})
    spec = code.ImplementationBody(
        project_revision=code.ProjectRevision(repository=repository, version=version),
        operation=code.OperationRef(spec_digest=operation.digest),
        callable=entry_point,
        support=code.Support(hardware_architectures=[], dtypes=[]),
        source=source,
        licensing=code.Licensing(declared=licence, concluded=licence if is_licence_checked else None),
    )
    return code.ImplementationRevision(metadata=about, spec=spec)


def project(name: str, repository: str) -> code.SoftwareProject:
    spec = code.ProjectBody(name=name, kind="library", repository=repository)
    return code.SoftwareProject(metadata=metadata(name, title=name), spec=spec)


def protocol(
    about: Metadata, harness: Harness, *, timer: str, statistic: str, family: str, notes: str
) -> BenchmarkProtocol:
    spec = ProtocolBody(
        harness=harness,
        measurement=Method(timer=timer, primary_statistic=statistic),
        comparability=Comparability(family=family, notes=notes),
    )
    return BenchmarkProtocol(metadata=about, spec=spec)


def environment(about: Metadata, hardware: Hardware, software: Software | None = None) -> ExecutionEnvironment:
    spec = EnvironmentBody(hardware=hardware, software=software or Software())
    return ExecutionEnvironment(metadata=about, spec=spec)


@lru_cache
def gpu_environment(gpu: str) -> ExecutionEnvironment:
    """For a source that names its GPU and no software."""
    hardware = hardware_named(gpu)
    return environment(metadata(hardware.name, title=hardware.name), hardware)


def timing(statistic: str, nanoseconds: int) -> run.Timing:
    """For a source that gives one figure: the `median`, `mean` or `min`."""
    field = "minimum" if statistic == "min" else statistic
    return run.Timing(primary_statistic=statistic, latency_ns=run.Latency.model_validate({field: nanoseconds}))


def latency_figure(statistic: str, nanoseconds: int) -> run.Measurement:
    return run.Measurement(metric="latency", unit="ns", statistic=statistic, value=nanoseconds)


def rate(metric: str, statistic: str, amount: float, unit: str) -> run.Measurement:
    """As the first measurement of a run without a timing, it is ranked. `unit` is as pages spell it, such as GB/s."""
    token = next(token for token, spelled in RATE_UNITS.items() if spelled == unit)
    return run.Measurement(metric=metric, unit=token, statistic=statistic, value=amount)


def source_file(content: bytes, name: str | None) -> code.SourceFile:
    return code.SourceFile(content_digest=digest_of_bytes(content), file_name=name, size_bytes=len(content))


def artifact_ref(content: bytes) -> ArtifactRef:
    """Named by content alone, so that no digest depends on where it was read."""
    digest = digest_of_bytes(content)
    return ArtifactRef(uri=f"urn:{digest}", digest=digest)


# A kernel's runs often differ only in their specs, and then share this object and its stored text.
@lru_cache(1024)
def _run_metadata(name: str, title: str | None) -> Metadata:
    return Metadata(name=name, title=title)


def entry(
    *,
    name: str,
    title: str | None = None,
    operation: OperationSpec,
    workload: AnyWorkload,
    implementation: code.ImplementationRevision,
    protocol: BenchmarkProtocol,
    environment: ExecutionEnvironment,
    project: code.SoftwareProject | None = None,
    source: SourceInfo,
    benchmark: str | None = None,
    external_id: str,
    observed_at: datetime | str,
    status: run.Status = "passed",
    correctness: run.Correctness | None = None,
    timing: run.Timing | None,
    measurements: list[run.Measurement] | None = None,
    metrics: dict[str, float] | None = None,
    evidence: run.Evidence | None = None,
    artifacts: Iterable[bytes | None] = (),
    provenance: Provenance,
) -> Entry:
    """`artifacts` are the files that the manifests name by digest. An instant given as text keeps its spelling."""
    spec = run.RunBody(
        implementation_digest=implementation.digest,
        workload_digest=workload.digest,
        protocol_digest=protocol.digest,
        environment_digest=environment.digest,
        status=status,
        correctness=correctness,
        timing=timing,
        measurements=measurements or None,
        source_native=run.SourceNative(
            source=source.slug, benchmark=benchmark, external_id=external_id, metrics=metrics
        ),
        evidence=evidence,
        observed_at=observed_at if isinstance(observed_at, str) else format_instant(observed_at),
    )
    return Entry(
        run=run.BenchmarkRun(metadata=_run_metadata(name, title[:200] if title else None), spec=spec),
        operation=operation,
        workload=workload,
        implementation=implementation,
        protocol=protocol,
        environment=environment,
        source=source,
        project=project,
        provenance=provenance,
        artifacts=tuple(content for content in artifacts if content),
    )
