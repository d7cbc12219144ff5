"""The manifest of the code that ran, and who wrote it."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from runs.manifests.base import Author, Metadata
from runs.manifests.identity import make_name
from runs.manifests.implementation import EntryPoint, ImplementationRevision
from runs.manifests.operation import OperationSpec
from sources.kit import build
from sources.readers.flashinfer.documents import Solution
from sources.readers.flashinfer.names import as_artifact, as_description, shortened, token

MODEL_LABEL = "written_by_model"
# A family of language models, then a version. An author can also be a person, who may well be called Claude.
_MODEL = re.compile(
    r"(?:[\w.-]+/)?(?:o\d(?:-[\w.-]+)?|(?:gpt|claude|gemini|gemma|qwen|deepseek|llama|grok|kimi|glm|minimax|mistral"
    r"|codestral|devstral)(?:-[a-z.-]*)?\d[\w.-]*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Code:
    implementation: ImplementationRevision
    source: bytes
    remark: str | None


def code_of(name: str, solution: Solution | None, operation: OperationSpec, licence: str | None) -> Code:
    """`solution` is None where the dataset has only the name that the trace gives."""
    author = solution.author if solution else None
    # Upstream's generator names a solution after the model that wrote it, followed by an underscore.
    writer = author if solution else name.partition("_")[0]
    model = writer if writer and _MODEL.fullmatch(writer) else None
    source = _source_text(solution) if solution else b""
    entry_point = _entry_point(solution)
    about = Metadata(
        name=make_name(name),
        title=name,
        description=as_description(solution.description) if solution else None,
        labels={MODEL_LABEL: model} if model else None,
        authors=[Author(name=author)] if author and author != "baseline" else None,
    )
    implementation = build.implementation(
        about,
        operation,
        entry_point,
        is_baseline=author == "baseline",
        # Without its source, the name is all that tells one solution from another.
        version=shortened(name, 100),
        source=build.source_file(source, PurePosixPath(entry_point.path or "").name or None) if source else None,
        licence=licence if solution else None,
        is_licence_checked=False,
    )
    return Code(implementation, source, None if solution else _remark_on_absence(model))


def _remark_on_absence(model: str | None) -> str:
    known = f"its name is the only sign that {model} wrote it" if model else "its author is unknown"
    return f"The solution's file was not among those imported, so {known}."


def _entry_point(solution: Solution | None) -> EntryPoint:
    if solution is None:
        return EntryPoint(language="unknown")
    path, _, symbol = solution.spec.entry_point.partition("::")
    return EntryPoint(language=token(solution.spec.language), path=path or None, symbol=symbol or None)


def _source_text(solution: Solution) -> bytes:
    """An implementation has one source file, so several are joined, each under its path."""
    files = sorted((file.path, file.content) for file in solution.sources if file.content)
    if len(files) == 1:
        return as_artifact(files[0][1])
    return as_artifact("\n".join(f"==> {path} <==\n{content}" for path, content in files))
