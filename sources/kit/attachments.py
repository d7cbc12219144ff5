"""Kernel source that comes with a results file, and which implementation each file belongs to."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from runs.manifests.identity import digest_of_bytes
from runs.manifests.implementation import ImplementationRevision, SourceFile
from runs.manifests.intake import IntakeError, decode_text
from sources.kit.privacy import without_homes
from sources.readers.base import ReadError, ReadRequest
from sources.readers.own_files import base_name, public

_LANGUAGES = {".py": "python", ".cu": "cuda", ".cuh": "cuda", ".cpp": "cpp", ".cc": "cpp", ".hip": "hip"}


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes

    @cached_property
    def _file(self) -> SourceFile:
        return SourceFile(
            content_digest=digest_of_bytes(self.content), file_name=self.name, size_bytes=len(self.content)
        )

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
        attachment = _read(base_name(file_name), content)
        stem = PurePosixPath(attachment.name).stem
        owners = [stem] if stem in names else [name for name in names if name_key(name) == name_key(stem)]
        if not owners and len(request.attachments) == 1 and (are_one or len(names) == 1):
            return dict.fromkeys(names, attachment)
        if len(owners) != 1:
            raise ReadError(
                f"{attachment.name}: this attachment matches {'several' if owners else 'no'} "
                f"implementation{'s' * bool(owners)}; name it after one of {public(', '.join(sorted(names)[:10]))}"
            )
        if (other := matched.setdefault(owners[0], attachment)) is not attachment:
            raise ReadError(f"{other.name} and {attachment.name} both match {owners[0]}, which takes one source file")
    return matched


def name_key(name: str) -> str:
    """The same for Hugging Face and hugging_face."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _read(name: str, content: bytes) -> Attachment:
    try:
        text = decode_text(content)
    except IntakeError as error:
        raise ReadError(f"{name}: {error}") from None
    if "\0" in text or not text.strip():
        raise ReadError(
            f"{name}: an attachment should be source code, and this is {'binary' if text.strip() else 'empty'}"
        )
    return Attachment(name, without_homes(text).encode())
