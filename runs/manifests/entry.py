"""What a reader hands to `publish`: a run with all that it names."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Self

from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.identity import digest_of_json
from runs.manifests.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.notes import PublicNote
from runs.manifests.operation import OperationSpec
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import Event, Provenance, SourceInfo
from runs.manifests.run import BenchmarkRun
from runs.manifests.suite import AnyWorkload, SuiteCorrectness
from runs.manifests.workload import Tolerance


class InconsistentEntry(ValueError):
    """The manifests are each valid, but do not describe one run."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    run: BenchmarkRun
    operation: OperationSpec
    workload: AnyWorkload
    implementation: ImplementationRevision
    protocol: BenchmarkProtocol
    environment: ExecutionEnvironment
    source: SourceInfo
    # The project that its implementation is listed under.
    project: SoftwareProject | None = None
    # The project that sent it, where that is in its owner's words. The implementation may be another's.
    sender: SoftwareProject | None = None
    provenance: Provenance = field(default_factory=Provenance)
    # Contents of the files that the manifests name by digest: source text, samples, logs.
    artifacts: tuple[bytes, ...] = ()
    # The public name of `provenance.owner`.
    credit: str | None = None
    # What its reader knows the benchmark by, apart from the machine, the GPU and the metric: JSON values that stay
    # when the code or the rest of the file changes. A project's histories are found by them, so they are frozen.
    known_as: tuple[object, ...] = field(default=(), compare=False)
    # Only a restored export has these.
    published_at: datetime | None = None
    events: tuple[Event, ...] = ()
    operation_events: tuple[Event, ...] = ()
    notes: tuple[PublicNote, ...] = ()
    # `environment` in the words that its catalog had for all its runs, where this run has words of its own.
    shared_environment: ExecutionEnvironment | None = None

    def __post_init__(self) -> None:
        spec = self.run.spec
        links = (
            ("the run's workloadDigest", spec.workload_digest, self.workload),
            ("the run's implementationDigest", spec.implementation_digest, self.implementation),
            ("the run's protocolDigest", spec.protocol_digest, self.protocol),
            ("the run's environmentDigest", spec.environment_digest, self.environment),
            ("the workload's operation", self.workload.spec.operation_spec_digest, self.operation),
            ("the implementation's operation", self.implementation.spec.operation.spec_digest, self.operation),
        )
        for name, digest, manifest in links:
            if digest != manifest.digest:
                raise InconsistentEntry(f"{name} is {digest}, but its {manifest.kind} is {manifest.digest}")
        if spec.timing and spec.timing.primary_ns == 0:
            raise InconsistentEntry("its primary latency is zero")

    @property
    def statistic(self) -> str:
        if measurement := self.run.spec.score_or_rate:
            return measurement.statistic
        # A failed run has no timing, and belongs with the runs that its protocol would have timed.
        return (self.run.spec.timing or self.protocol.spec.measurement).primary_statistic

    @property
    def is_off_main(self) -> bool:
        return self.provenance.origin is not None and not self.provenance.origin.is_main

    def with_digests(self) -> Self:
        """Works out its digests and stored texts now, so that publishing need not. They are kept, also in a pickle."""
        _ = self.run.id, self.comparison_key, self.run.metadata.text, self.workload.metadata.text, self.provenance.text
        if self.provenance.undated:
            _ = self.run.undated_digest
        return self

    @cached_property
    def comparison_key(self) -> str:
        metric = self.run.spec.metric
        return _comparison_key(
            self.operation.digest,
            self.workload.digest,
            self.protocol.digest,
            self.environment.digest,
            _digest_of_tolerance(self.workload.spec.correctness),
            f"{metric.name}:{self.statistic}:{metric.unit}",
        )


@lru_cache(1024)
def _comparison_key(operation: str, workload: str, protocol: str, environment: str, tolerance: str, metric: str) -> str:
    return digest_of_json(
        {
            "v": 1,
            "operation": operation,
            "workload": workload,
            "protocol": protocol,
            "environment": environment,
            "correctness": tolerance,
            "metric": metric,
        }
    )


@lru_cache(256)
def _digest_of_tolerance(tolerance: Tolerance | SuiteCorrectness) -> str:
    return digest_of_json({"correctness": tolerance.to_json()})


@dataclass(frozen=True)
class Skipped:
    """An upstream result that could not be published, and why."""

    item: str
    reason: str
    # Where it is known: the result is still upstream, although it cannot be read.
    external_id: str = ""
    # It is a result, and too damaged to tell which.
    is_unnamed: bool = False
