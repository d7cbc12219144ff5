"""What a result measured: its operation, workload and implementation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from runs.manifests.base import Metadata
from runs.manifests.fields import ArtifactRef
from runs.manifests.identity import make_name, make_slug
from runs.manifests.implementation import (
    BASELINE_LABELS,
    EntryPoint,
    ImplementationBody,
    ImplementationRevision,
    Licensing,
    OperationRef,
    ProjectRevision,
    SoftwareProject,
    SourceFile,
    Support,
)
from runs.manifests.operation import (
    SLUG_LABEL,
    Argument,
    OperationBody,
    OperationSpec,
    Reference,
    Semantics,
    TensorType,
)
from runs.manifests.runner_result import CompileMode, File, Result
from runs.manifests.workload import OPAQUE, Tensor, Tolerance, WorkloadBody, WorkloadCase
from sources.readers.kernelbench.modes import EAGER, Mode, mode_named
from sources.readers.kernelbench.module.signature import FLOATING_DTYPES
from sources.readers.kernelbench.problem_manifests import PYTORCH
from sources.readers.kernelbench.problems import family_of

# A file with a ModelNew, as KernelBench has it.
CANDIDATE_INTERFACE = "kernelbench_candidate"


@dataclass(frozen=True)
class Subject:
    operation: OperationSpec
    workload: WorkloadCase
    implementation: ImplementationRevision
    project: SoftwareProject | None


def mode_of(compile_mode: CompileMode | None) -> Mode:
    return (compile_mode and mode_named(f"torch_compile_inductor_{compile_mode}")) or EAGER


def has_precision_of(result: Result, workload: WorkloadCase) -> bool:
    measured = {tensor.dtype for tensor in result.inputs if tensor.shape}
    return measured & FLOATING_DTYPES == set(workload.spec.dtypes) & FLOATING_DTYPES


def subject_of(result: Result, known: Sequence[tuple[OperationSpec, WorkloadCase]], title: str | None) -> Subject:
    """A problem that an upstream source has published keeps that source's name and page."""
    same = next((pair for pair in known if has_precision_of(result, pair[1])), None)
    operation, workload = same or _describe_problem(result, known[0][0] if known else None)
    candidate, mode = result.implementation.candidate, mode_of(result.implementation.compile_mode)
    file = candidate or result.problem
    title = (title or _title_of(candidate)) if candidate else mode.title
    implementation = ImplementationRevision(
        metadata=Metadata(
            name=make_name(operation.metadata.name, title),
            title=title,
            labels=BASELINE_LABELS if mode == EAGER and not candidate else None,
        ),
        spec=ImplementationBody(
            project_revision=ProjectRevision(),
            operation=OperationRef(spec_digest=operation.digest),
            callable=EntryPoint(
                language="python",
                symbol="ModelNew.forward" if candidate else "Model.forward",
                interface=CANDIDATE_INTERFACE if candidate else mode.interface,
            ),
            support=Support(hardware_architectures=[], dtypes=[]),
            source=SourceFile(content_digest=file.digest, file_name=_base_name(file)),
            licensing=Licensing(),
        ),
    )
    return Subject(operation, workload, implementation, None if candidate else PYTORCH)


def _describe_problem(result: Result, relative: OperationSpec | None) -> tuple[OperationSpec, WorkloadCase]:
    problem, title = result.problem, _title_of(result.problem)
    tensors = {
        f"input_{position}": Tensor(shape=tensor.shape, dtype=tensor.dtype)
        for position, tensor in enumerate(result.inputs, 1)
        if tensor.shape
    }
    inputs = [Argument(name=name, tensor=TensorType(shape=list(t.shape), dtype=t.dtype)) for name, t in tensors.items()]
    unknown = TensorType(shape=[1], dtype=OPAQUE)
    metadata = Metadata(name=make_name(title), title=title, labels={SLUG_LABEL: make_slug(title, problem.digest)})
    operation = OperationSpec(
        metadata=relative.metadata if relative else metadata,
        spec=OperationBody(
            family=relative.spec.family if relative else family_of(title),
            axes={},
            inputs=inputs or [Argument(name="input", tensor=unknown)],
            outputs=[Argument(name="out", tensor=unknown)],
            semantics=Semantics(mutation="none", determinism="unspecified"),
            reference=Reference(
                language="python", artifact=ArtifactRef(uri=f"urn:{problem.digest}", digest=problem.digest)
            ),
        ),
    )
    workload = WorkloadBody(
        operation_spec_digest=operation.digest,
        axes={},
        tensors=tensors,
        correctness=Tolerance(comparator="not_asserted"),
    )
    return operation, WorkloadCase(metadata=Metadata(name=operation.metadata.name), spec=workload)


def _base_name(file: File) -> str:
    return PurePosixPath(file.file_name.replace("\\", "/")).name


def _title_of(file: File) -> str:
    return " ".join(_base_name(file).removesuffix(".py").replace("_", " ").split()) or "unnamed"
