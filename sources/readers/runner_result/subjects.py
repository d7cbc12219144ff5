"""What a result measured: its operation, workload and implementation."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from runs.manifests.base import Manifest, Metadata
from runs.manifests.fields import ArtifactRef
from runs.manifests.identity import make_name, make_slug
from runs.manifests.implementation import EntryPoint, ImplementationRevision, SoftwareProject, SourceFile
from runs.manifests.operation import SLUG_LABEL, Argument, OperationSpec, TensorType
from runs.manifests.parse import ManifestError
from runs.manifests.runner_result import CompileMode, File, Result
from runs.manifests.suite import AnyWorkload
from runs.manifests.workload import Tensor, WorkloadCase
from runs.vocabulary.families import family_of_title
from sources.kit import build, pytorch
from sources.kit.pytorch import EAGER, FLOATING_DTYPES, Mode, mode_named

_IMPORTS_TRITON = re.compile(r"^[ \t]*(from |import (.*, *)?)triton\b", re.MULTILINE)


@dataclass(frozen=True)
class Subject:
    operation: OperationSpec
    workload: AnyWorkload
    implementation: ImplementationRevision
    project: SoftwareProject | None


def mode_of(compile_mode: CompileMode | None) -> Mode:
    compiled = mode_named(f"torch_compile_inductor_{compile_mode}") if compile_mode else None
    return compiled or EAGER


def has_precision_of(result: Result, workload: AnyWorkload) -> bool:
    measured = {tensor.dtype for tensor in result.inputs if tensor.shape}
    return measured & FLOATING_DTYPES == set(workload.spec.dtypes) & FLOATING_DTYPES


def subject_of(result: Result, known: Sequence[tuple[OperationSpec, WorkloadCase]], title: str | None) -> Subject:
    """A problem that an upstream source has published keeps that source's name and page."""
    same = next((pair for pair in known if has_precision_of(result, pair[1])), None)
    operation, workload = same or _describe_problem(result, known[0][0] if known else None)
    candidate, mode = result.implementation.candidate, mode_of(result.implementation.compile_mode)
    file = candidate or result.problem
    source = SourceFile(content_digest=file.digest, file_name=_base_name(file))
    if not candidate:
        name = make_name(operation.metadata.name, mode.title)
        return Subject(
            operation, workload, pytorch.model_implementation(name, operation, mode, source), pytorch.PYTORCH
        )
    title = title or _title_of(candidate)
    about = build.metadata(operation.metadata.name, title, title=title)
    implementation = build.implementation(about, operation, pytorch.candidate_entry_point(), source=source)
    return Subject(operation, workload, implementation, project=None)


def subject_in_catalog(result: Result, find_manifest: Callable[[str], Manifest | None], title: str | None) -> Subject:
    """For a result with a setup, which names the catalog's workload. Raises ManifestError."""
    setup, candidate = result.setup, result.implementation.candidate
    assert setup
    workload = find_manifest(setup.workload)
    if not isinstance(workload, WorkloadCase):
        raise ManifestError(f"setup.workload: this catalog has no workload {setup.workload}")
    operation = find_manifest(workload.spec.operation_spec_digest)
    assert isinstance(operation, OperationSpec)
    if not (operation.reference_file and operation.reference_file.digest == result.problem.digest):
        raise ManifestError("problem: it is not the reference of the workload that setup.workload names")
    measured = Counter((tuple(tensor.shape), tensor.dtype) for tensor in result.inputs)
    listed = Counter((tuple(tensor.shape), tensor.dtype) for tensor in workload.spec.tensors.values())
    if result.is_timed and not listed <= measured:
        raise ManifestError("inputs: they are not those of the workload that setup.workload names")
    if not candidate:
        raise ManifestError("implementation.candidate: a result with a setup needs one")
    language = "triton" if _IMPORTS_TRITON.search(candidate.text or "") else "python"
    entry_point = EntryPoint(language=language, path=setup.entry_point.path, symbol=setup.entry_point.symbol)
    title = title or _title_of(candidate)
    source = SourceFile(content_digest=candidate.digest, file_name=_base_name(candidate))
    about = build.metadata(operation.metadata.name, title, title=title)
    return Subject(operation, workload, build.implementation(about, operation, entry_point, source=source), None)


def _describe_problem(result: Result, published: OperationSpec | None) -> tuple[OperationSpec, WorkloadCase]:
    """`published` is the same problem at another precision."""
    problem, title = result.problem, _title_of(result.problem)
    tensors = {
        f"input_{position}": Tensor(shape=tensor.shape, dtype=tensor.dtype)
        for position, tensor in enumerate(result.inputs, 1)
        if tensor.shape
    }
    inputs = [Argument(name=name, tensor=TensorType(shape=list(t.shape), dtype=t.dtype)) for name, t in tensors.items()]
    about = build.metadata(title, title=title, labels={SLUG_LABEL: make_slug(title, problem.digest)})
    operation = build.operation(
        published.metadata if published else about,
        family=published.spec.family if published else family_of_title(title),
        axes={},
        inputs=inputs or pytorch.UNKNOWN_INPUTS,
        outputs=pytorch.UNKNOWN_OUTPUTS,
        reference=ArtifactRef(uri=f"urn:{problem.digest}", digest=problem.digest),
    )
    return operation, build.workload(Metadata(name=operation.metadata.name), operation, axes={}, tensors=tensors)


def _base_name(file: File) -> str:
    return PurePosixPath(file.file_name.replace("\\", "/")).name


def _title_of(file: File) -> str:
    return " ".join(_base_name(file).removesuffix(".py").replace("_", " ").split()) or "unnamed"
