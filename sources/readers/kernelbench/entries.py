"""From an entry of upstream's timing files to its run and the manifests that it names."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from urllib.parse import quote

from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.fields import ArtifactRef
from runs.manifests.identity import make_name
from runs.manifests.implementation import ImplementationRevision, SourceFile
from runs.manifests.operation import SLUG_LABEL, Argument, OperationSpec, TensorType
from runs.manifests.protocol import BenchmarkProtocol, Harness
from runs.manifests.provenance import Provenance
from runs.manifests.workload import Scalar, Tensor, WorkloadCase
from runs.vocabulary.gpus import hardware_named
from sources.kit import build
from sources.kit.pytorch import PYTORCH, Mode, model_implementation
from sources.readers.kernelbench.figures import Figures
from sources.readers.kernelbench.module import Signature
from sources.readers.kernelbench.timings import Place, Problem, TimingFile
from sources.readers.kernelbench.upstream import SOURCE, UPSTREAM

# Every host and mode of a problem shares its manifests, so each is built and hashed once.
_CACHED = 2048
# Frozen. The two hosts whose published digests name no host: what people call them, and their GPU.
_PUBLISHED_HOSTS = {
    "H100_Modal": ("Modal", hardware_named("NVIDIA H100 80GB HBM3")),
    "H100_PCIe_LambdaLabs": ("Lambda Labs", hardware_named("NVIDIA H100 PCIe")),
}
_NOTES = (
    "Mean of {trials} timed forward passes (CUDA events, warm-up excluded) of the reference module on fixed "
    "inputs; the 95% interval is the mean's, from the reported standard deviation. The upstream JSON records "
    "no torch or CUDA version. Comparable only within one problem and one timing host."
)


@dataclass(frozen=True, kw_only=True)
class TimedProblem:
    """One revision of a problem, at one precision."""

    problem: Problem
    signature: Signature
    # The commit that the reference URI names.
    commit: str
    source_digest: str
    source_size: int


@lru_cache(_CACHED)
def operation_of(timed: TimedProblem) -> OperationSpec:
    problem, signature = timed.problem, timed.signature
    labels = {"level": str(problem.level), "problem": str(problem.number), SLUG_LABEL: problem.slug}
    uri = f"{UPSTREAM}/blob/{timed.commit}/{quote(problem.path)}"
    return build.operation(
        build.metadata("kernelbench", problem.name, title=problem.title, labels=labels),
        family=problem.family,
        axes=dict.fromkeys((*dict(signature.axes), "out"), build.VARIABLE),
        inputs=[
            Argument(name=tensor.name, tensor=TensorType(shape=list(tensor.shape), dtype=tensor.dtype))
            for tensor in signature.tensors
        ],
        outputs=[Argument(name="out", tensor=TensorType(shape=["out"], dtype="float"))],
        reference=ArtifactRef(uri=uri, digest=timed.source_digest),
    )


@lru_cache(_CACHED)
def workload_of(timed: TimedProblem) -> WorkloadCase:
    signature = timed.signature
    scalars = {
        name: Scalar(dtype="int32" if float(value).is_integer() else "fp32", value=value)
        for name, value in signature.scalars
    }
    tensors = {tensor.name: Tensor(shape=signature.sizes(tensor), dtype=tensor.dtype) for tensor in signature.tensors}
    about = build.metadata("kernelbench", timed.problem.name, title=timed.problem.title)
    return build.workload(about, operation_of(timed), axes=dict(signature.axes), tensors=tensors, scalars=scalars)


@lru_cache(_CACHED)
def _implementation(timed: TimedProblem, mode: Mode) -> ImplementationRevision:
    problem = timed.problem
    source = SourceFile(content_digest=timed.source_digest, file_name=problem.file_name, size_bytes=timed.source_size)
    name = make_name("kernelbench", problem.name, mode.key)
    return model_implementation(name, operation_of(timed), mode, source, licence="MIT")


def _machine_name(host: str) -> str:
    return _PUBLISHED_HOSTS[host][0] if host in _PUBLISHED_HOSTS else host


@lru_cache
def _protocol(host: str, gpu: str, trials: int) -> BenchmarkProtocol:
    notes = _NOTES.format(trials=trials)
    # Only their GPUs keep the published hosts apart, so one that reports the other's GPU is named too.
    gpus_of_others = [hardware for name, (_, hardware) in _PUBLISHED_HOSTS.items() if name != host]
    if host not in _PUBLISHED_HOSTS or hardware_named(gpu) in gpus_of_others:
        notes += f" Timing host: {host}."
    return build.protocol(
        build.metadata("kernelbench-timing-v1", title="KernelBench baseline timing"),
        Harness(name="KernelBench timing scripts", repository=UPSTREAM),
        timer="cuda_events",
        statistic="mean",
        family="kernelbench_baseline_timing",
        notes=notes,
    )


@lru_cache
def _environment(host: str, gpu: str) -> ExecutionEnvironment:
    hardware = hardware_named(gpu)
    title = f"KernelBench host · {hardware.name.removeprefix('NVIDIA ')} ({_machine_name(host)})"
    return build.environment(build.metadata("kernelbench", host, title=title[:200]), hardware)


def build_entry(
    *,
    file: TimingFile,
    place: Place,
    figures: Figures,
    timed: TimedProblem,
    observed_at: datetime,
    provenance: Provenance,
    artifacts: tuple[bytes, ...] = (),
) -> Entry:
    assert file.mode and figures.trials
    machine = _machine_name(file.host)
    return build.entry(
        name=make_name("kernelbench", file.host, file.mode.key, timed.problem.name),
        title=f"{timed.problem.title} · {file.mode.title} · {machine}",
        operation=operation_of(timed),
        workload=workload_of(timed),
        implementation=_implementation(timed, file.mode),
        protocol=_protocol(file.host, figures.gpu, figures.trials),
        environment=_environment(file.host, figures.gpu),
        project=PYTORCH,
        source=SOURCE,
        benchmark=f"{file.host}/{file.name}",
        external_id=file.external_id(place),
        observed_at=observed_at,
        timing=figures.timing(),
        measurements=figures.spread(),
        metrics=figures.metrics(),
        artifacts=artifacts,
        provenance=provenance.model_copy(update={"reader": "kernelbench/1", "machine": machine}),
    )
