"""Finding the files that a location on this machine names."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Self

from sources.kit.reader import BadResult, ReadError, ReadRequest

MAX_FILES = 10_000
MAX_DATASET_FILES = 100_000
MAX_FILE_BYTES = 256 * 2**20


def file_at(location: str) -> Path:
    if "://" in location:
        raise ReadError("this format is read from a file; download it first")
    return Path(location).expanduser()


def path_of(request: ReadRequest) -> Path:
    if request.ref:
        raise ReadError("--ref names a commit, and this format is read from a file")
    return file_at(request.location)


def single_file(request: ReadRequest) -> Path:
    """The file that the location is, or the only one in it."""
    path = path_of(request)
    files = files_at(path)
    if len(files) != 1:
        raise ReadError(f"{path}: this format is read one file at a time, and the folder holds {len(files)}")
    return files[0]


def files_at(path: Path) -> list[Path]:
    """The file itself, or the visible files directly in the folder."""
    if not path.is_dir():
        return [path]
    with reading_disk():
        files = sorted(file for file in path.iterdir() if not file.name.startswith(".") and file.is_file())
    check_file_count(len(files), path)
    return files


def walk(folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, but it raises for a folder that cannot be listed, whose results would seem to have vanished."""

    def fail(error: OSError) -> NoReturn:
        raise error

    return os.walk(folder, onerror=fail)


def check_file_count(count: int, location: Path | str, limit: int = MAX_FILES) -> None:
    if count > limit:
        raise ReadError(f"{location}: there are more than {limit:,} files, which is the limit")


@contextmanager
def reading_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReadError(f"{error.filename}: {error.strerror}") from None


@dataclass(frozen=True)
class DataFile:
    """A file of a large dataset. It is opened only when it is read, and one that fails costs no other."""

    # Its path within the dataset, such as traces/baseline/gemm/gemm_n128_k2048.jsonl.
    name: str
    read: Callable[[], bytes]

    @classmethod
    def at(cls, name: str, path: Path) -> Self:
        return cls(name, lambda: _read_bytes(path))

    @property
    def folder(self) -> str:
        return self.name.partition("/")[0]


def refuse_as_too_large() -> NoReturn:
    raise BadResult(f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB")


def _read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise BadResult("it is a broken link, or no ordinary file")
        if path.stat().st_size > MAX_FILE_BYTES:
            refuse_as_too_large()
        return path.read_bytes()
    except OSError as error:
        raise BadResult(f"the file cannot be opened: {error.strerror}") from None
