"""The files that come with an upload or a check: their limits, and safe names for them."""

import unicodedata
from collections.abc import Sequence

from django.core.files.uploadedfile import UploadedFile

from sources.kit.attachments import MAX_KERNEL_BYTES
from sources.kit.files import MAX_CHARACTERS, PACKED_MAGIC
from sources.models import SubmittedFile

_NAME_BYTES = 150


class UploadRefused(Exception):
    pass


def accept_files(files: Sequence[UploadedFile], kernels: Sequence[UploadedFile]) -> list[SubmittedFile]:
    """Checked and safely named, but not saved."""
    _check(files, kernels)
    return [
        SubmittedFile(name=_name_of(file), is_kernel=file in kernels, content=file.read())
        for file in (*files, *kernels)
    ]


def is_packed(file: SubmittedFile) -> bool:
    return bytes(file.content[:4]).startswith(PACKED_MAGIC)


def _check(files: Sequence[UploadedFile], kernels: Sequence[UploadedFile]) -> None:
    if not files:
        raise UploadRefused("Choose a file of results.")
    if sum(file.size or 0 for file in (*files, *kernels)) > MAX_CHARACTERS:
        raise UploadRefused(f"The files are larger than {MAX_CHARACTERS // 10**6} MB together, which is the limit.")
    for kernel in kernels:
        if not 0 < (kernel.size or 0) <= MAX_KERNEL_BYTES:
            raise UploadRefused(f"{_name_of(kernel)}: a source file must not be empty, or larger than 1 MB.")
    for uploads in (files, kernels):
        if len(set(map(_name_of, uploads))) < len(uploads):
            raise UploadRefused("Two of the files have the same name. Rename one.")


def _name_of(file: UploadedFile) -> str:
    """A name that is safe to write the file under. Letters, accents and digits of any script stay."""
    name = "".join(
        char if unicodedata.category(char)[0] in "LMN" or char in "._+=, -" else "_"
        for char in unicodedata.normalize("NFC", file.name or "")
    )
    return name.encode()[-_NAME_BYTES:].decode(errors="ignore").lstrip(". ") or "file"
