"""Kernel source that comes with a results file, and which implementation each file belongs to."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from runs.manifests.implementation import ImplementationRevision, SourceFile
from runs.manifests.intake import decode_text
from sources.kit.build import source_file
from sources.kit.files import naming
from sources.kit.privacy import base_name, public, without_homes
from sources.kit.reader import ReadError, ReadRequest

MAX_KERNEL_BYTES = 1_000_000
# Frozen: the language is part of digests.
_LANGUAGES = {".py": "python", ".cu": "cuda", ".cuh": "cuda", ".cpp": "cpp", ".cc": "cpp", ".hip": "hip"}


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes

    @cached_property
    def _file(self) -> SourceFile:
        return source_file(self.content, self.name)

    def as_source_of(self, implementation: ImplementationRevision) -> ImplementationRevision:
        entry_point = implementation.spec.callable
        if entry_point.language == "unknown":
            language = _LANGUAGES.get(PurePosixPath(self.name).suffix.lower(), "unknown")
            entry_point = entry_point.model_copy(update={"language": language})
        spec = implementation.spec.model_copy(update={"source": self._file, "callable": entry_point})
        return implementation.model_copy(update={"spec": spec})


def match_attachments(request: ReadRequest, names: Collection[str], *, are_one: bool = False) -> dict[str, Attachment]:
    """By the implementation's name. `are_one` where all the names are parts of one implementation."""
    matched: dict[str, Attachment] = {}
    for file_name, content in request.attachments.items():
        shown = base_name(file_name)
        attachment = Attachment(shown, without_homes(decode_source(shown, content)).encode())
        stem = PurePosixPath(attachment.name).stem
        owners = [stem] if stem in names else [name for name in names if name_key(name) == name_key(stem)]
        if not owners and len(request.attachments) == 1 and (are_one or len(names) == 1):
            return dict.fromkeys(names, attachment)
        if len(owners) != 1:
            matches = "several implementations" if owners else "no implementation"
            choices = public(", ".join(sorted(names)[:10]))
            raise ReadError(f"{shown}: this attachment matches {matches}; name it after one of {choices}")
        if (other := matched.setdefault(owners[0], attachment)) is not attachment:
            raise ReadError(f"{other.name} and {attachment.name} both match {owners[0]}, which takes one source file")
    return matched


def name_key(name: str) -> str:
    """The same for Hugging Face and hugging_face."""
    return re.sub(r"[\W_]+", "", name.casefold())


def decode_source(name: str, content: bytes) -> str:
    with naming(name):
        text = decode_text(content)
    if "\0" in text or not text.strip():
        raise ReadError(f"{name}: it is empty, or is not source text")
    return text
