"""Runs on a user's machine. Evaluations and timings get one protocol here, so that they are ranked together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from pydantic import ValidationError

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry, Skipped
from runs.manifests.environment import EnvironmentBody, ExecutionEnvironment, Software
from runs.manifests.fields import format_instant, to_nanoseconds
from runs.manifests.identity import digest_of_json, make_name, make_slug
from runs.manifests.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.parse import describe_errors
from runs.manifests.protocol import BenchmarkProtocol, Comparability, Harness, Method, ProtocolBody
from runs.manifests.provenance import SourceInfo
from runs.manifests.run import BenchmarkRun, Correctness, Latency, Measurement, RunBody, SourceNative, Status, Timing
from runs.policy.gpus import hardware_named, model_key
from sources.kit import answers
from sources.readers.base import ReadRequest
from sources.readers.kernelbench.entries import latency_of
from sources.readers.kernelbench.figures import Figures
from sources.readers.kernelbench.own_files.baselines import Timed
from sources.readers.kernelbench.own_files.documents import shown
from sources.readers.kernelbench.own_files.samples import Sample
from sources.readers.kernelbench.upstream import UPSTREAM, Unusable
from sources.readers.kernelbench_files.subjects import Subject

R = TypeVar("R", Sample, Timed)

# The precision stands here too, because a problem whose inputs are all indices has it nowhere else.
_NOTES = (
    "Mean of the forward passes that KernelBench's scripts timed, at precision {dtype}. The files record no "
    "timer, and no torch or CUDA version. Comparable only within one problem and one machine."
)
_STATED_GPU = "The entry names no GPU; it was stated with the file."


class Machine:
    """All that the runs of one file have in common."""

    def __init__(self, request: ReadRequest, source: SourceInfo) -> None:
        self._source, self._scope = source, answers.machine_scope(request)
        self._dtype, self._gpu = answers.stated(request, answers.DTYPE.key), answers.stated(request, answers.GPU.key)
        self._protocol = answers.on_machine(request, _protocol(self._dtype))
        self._observed_at = format_instant(answers.observed_at(request))
        self._provenance = answers.provenance_of(request, f"{source.slug}/1")
        self._environments: dict[str, ExecutionEnvironment] = {}

    def entry(
        self,
        subject: Subject,
        implementation: ImplementationRevision,
        *,
        what: str,
        gpu: str,
        figures: Figures | float | None,
        status: Status = "passed",
        correctness: Correctness | None = None,
        project: SoftwareProject | None = None,
        remarks: Sequence[str] = (),
        artifacts: tuple[bytes, ...] = (),
    ) -> Entry:
        """`what` ends the external id. `figures` is a bare mean, in milliseconds, where the file has no more."""
        environment = self._environment(gpu or self._gpu)
        device = model_key(environment.spec.hardware)
        external_id = f"{self._scope}/{key_of(device)}/{self._dtype}/{what}"
        timing, measurements = _timing(figures)
        run = BenchmarkRun(
            metadata=Metadata(
                name=implementation.metadata.name, title=f"{subject.operation.title} · {implementation.title}"[:200]
            ),
            spec=RunBody(
                implementation_digest=implementation.digest,
                workload_digest=subject.workload.digest,
                protocol_digest=self._protocol.digest,
                environment_digest=environment.digest,
                status=status,
                correctness=correctness,
                timing=timing,
                measurements=measurements,
                source_native=SourceNative(source=self._source.slug, external_id=external_id),
                observed_at=self._observed_at,
            ),
        )
        precision = f"The file does not record its precision; {self._dtype} was stated with it."
        said = (*remarks, subject.remark, precision, *([] if gpu else [_STATED_GPU]), *self._provenance.remarks)
        return Entry(
            run=run,
            operation=subject.operation,
            workload=subject.workload,
            implementation=implementation,
            protocol=self._protocol,
            environment=environment,
            source=self._source,
            project=project,
            provenance=self._provenance.model_copy(update={"remarks": said, "problem_changed": subject.has_changed}),
            artifacts=artifacts,
        )

    def _environment(self, gpu: str) -> ExecutionEnvironment:
        if gpu not in self._environments:
            hardware = hardware_named(gpu)
            self._environments[gpu] = ExecutionEnvironment(
                metadata=Metadata(name=make_name(hardware.name), title=hardware.name),
                spec=EnvironmentBody(hardware=hardware, software=Software()),
            )
        return self._environments[gpu]


def converted(results: Iterable[R | Skipped], convert: Callable[[R], Entry]) -> Iterator[Entry | Skipped]:
    """One at a time, since an entry takes far more memory than its result."""
    for result in results:
        if isinstance(result, Skipped):
            yield result
            continue
        try:
            yield convert(result)
        except Unusable as error:
            yield Skipped(result.place, shown(str(error)))
        except ValidationError as error:
            yield Skipped(result.place, f"it does not fit a manifest: {describe_errors(error)}")


def key_of(name: str) -> str:
    """For an external id: readable, and different for names that differ only in marks or another script."""
    return make_slug(name, digest_of_json(name.casefold()))


def _protocol(dtype: str) -> BenchmarkProtocol:
    return BenchmarkProtocol(
        metadata=Metadata(name="kernelbench-own-machine-v1", title="KernelBench on a user's machine"),
        spec=ProtocolBody(
            harness=Harness(name="KernelBench scripts", repository=UPSTREAM),
            measurement=Method(timer="unspecified", primary_statistic="mean"),
            comparability=Comparability(family="kernelbench_own_machine", notes=_NOTES.format(dtype=dtype)),
        ),
    )


def _timing(figures: Figures | float | None) -> tuple[Timing | None, list[Measurement] | None]:
    if figures is None:
        return None, None
    if not isinstance(figures, Figures):
        return Timing(primary_statistic="mean", latency_ns=Latency(mean=to_nanoseconds(figures, "ms"))), None
    std = Measurement(metric="latency", unit="ns", statistic="std", value=to_nanoseconds(figures.std, "ms"))
    return Timing(primary_statistic="mean", samples=figures.trials, latency_ns=latency_of(figures)), [std]
