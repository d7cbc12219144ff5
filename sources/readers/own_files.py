"""What the readers of people's own files share: finding the file, its limits, and what may be said of it."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from runs.manifests.entry import Skipped
from runs.policy.gpus import hardware_named, model_key
from sources.kit.answers import GPU, stated
from sources.kit.privacy import scrub
from sources.readers.base import ReadError, ReadRequest
from sources.readers.files import MAX_CHARACTERS, MAX_VALUES, file_at, read_text

USUAL_SETTINGS = ("gpu", "machine", "operation", "implementation", "dtype", "unit", "observed")
MAX_FILES = 10_000
_LONGEST_TEXT = 1000


class Allowance:
    """The limits on size, over all the files of one import."""

    def __init__(self) -> None:
        self._characters = self._values = self._lines = 0

    def read(self, path: Path, separators: str = ",[{") -> str:
        text = read_text(path)
        self._characters += len(text)
        self._values += sum(map(text.count, separators))
        self._lines += text.count("\n")
        if self._characters > MAX_CHARACTERS:
            raise ReadError(
                f"{path}: the files are larger than {MAX_CHARACTERS // 10**6} MB unpacked, which is the limit"
            )
        if max(self._values, self._lines) > MAX_VALUES:
            raise ReadError(f"{path}: there are more than {MAX_VALUES:,} values or lines, which is the limit")
        return text


def path_of(request: ReadRequest) -> Path:
    if request.ref:
        raise ReadError("--ref names a commit, and this format is read from a file")
    return file_at(request.location)


def files_in(folder: Path) -> list[Path]:
    try:
        files = sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.is_file())
    except OSError as error:
        raise ReadError(f"{folder}: {error.strerror}") from None
    check_file_count(len(files), folder)
    return files


def check_file_count(count: int, folder: Path) -> None:
    if count > MAX_FILES:
        raise ReadError(f"{folder}: there are more than {MAX_FILES:,} files, which is the limit")


def single_file(request: ReadRequest) -> Path:
    """The file that the location is, or the only one that it holds."""
    path = path_of(request)
    files = files_in(path) if path.is_dir() else [path]
    if len(files) != 1:
        raise ReadError(f"{path}: this format is read one file at a time, and the folder holds {len(files)}")
    return files[0]


def base_name(name: str) -> str:
    return public(re.split(r"[/\\]", name)[-1])[-200:]


def public(text: str) -> str:
    """One printable line that names no account or host."""
    return _public(text[:_LONGEST_TEXT])


@lru_cache(1024)
def _public(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in " ".join(scrub(text).split()))


def skipped(item: str, reason: str) -> Skipped:
    # A file name and a line number hold nothing to scrub, and differ for each of 100,000 results.
    is_plain = item.isprintable() and len(item) < 200 and not re.search(r"[/\\@=:]", item)
    return Skipped(item if is_plain else public(item), public(reason))


def check_stated_gpu(request: ReadRequest, named: Collection[str]) -> None:
    """The file's own word stands. A shorter name for one of its GPUs, such as H100, is no contradiction."""
    if not (gpu := stated(request, GPU.key)) or not named:
        return
    key = model_key(hardware_named(gpu))
    if not any(model_key(hardware_named(name)) == key or _words(gpu) <= _words(name) for name in named):
        found = public(", ".join(sorted(named)[:5]))
        raise ReadError(f"--set gpu: {gpu!r} contradicts the file, which names {found}; leave it out")


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold())) - {"nvidia"}
