"""The KernelBench tree that a location stands for: a commit, a folder, or a folder on top of a commit."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from sources.kit.folders import reading_disk
from sources.kit.git import History, Repository, TooLarge, Version, is_url, mirror
from sources.kit.reader import NothingThere, ReadError, ReadRequest
from sources.kit.upstream import local_path, refuse_ref
from sources.readers.kernelbench.timings import MAX_TIMING_FILE_BYTES, Place, TimingFile, parse_timings, timing_file_at
from sources.readers.kernelbench.upstream import MODULES_FOLDER, TIMINGS_FOLDER

MAX_TIMING_FILES = 500
MAX_ENTRIES = 100_000


@dataclass(kw_only=True)
class Checkout:
    # What messages call it.
    name: str
    repository: Repository | None = None
    commit: str | None = None
    # Files in it take the place of the commit's.
    folder: Path | None = None
    # The import covers only timing files at or under this path.
    scope: str = TIMINGS_FOLDER

    @cached_property
    def history(self) -> History | None:
        if self.repository and self.commit and not self.repository.is_shallow():
            return History(self.repository, self.commit, MODULES_FOLDER, TIMINGS_FOLDER)
        return None

    def latest_version(self, path: str) -> Version | None:
        return self.history.version(path, self.history.tip) if self.history else None

    def timings(self) -> dict[TimingFile, dict[Place, Any]]:
        timings, total = {}, 0
        for file in self._timing_files():
            content = self.on_disk(file.path, MAX_TIMING_FILE_BYTES)
            if content is None:
                content = self.committed(file.path, MAX_TIMING_FILE_BYTES)
            if content is None:
                raise ReadError(f"{file.path}: is a broken link, or no ordinary file")
            timings[file] = parse_timings(content, file.path)
            total += len(timings[file])
            if total > MAX_ENTRIES:
                raise ReadError(f"{self.name}: has over {MAX_ENTRIES:,} entries; import one host at a time")
        if not total:
            raise NothingThere(f"{self.name}: its timing files hold no entries", self.commit)
        return timings

    def _timing_files(self) -> list[TimingFile]:
        paths = set(self._blobs)
        if self.folder:
            with reading_disk():
                hosts = [host for host in _listing(self.folder / TIMINGS_FOLDER) if self._covers(host.name)]
                on_disk = [path for host in hosts for path in _listing(host)]
            paths.update(path.relative_to(self.folder).as_posix() for path in on_disk)
        in_scope = (path for path in sorted(paths) if f"{path}/".startswith(f"{self.scope}/"))
        files = [file for path in in_scope if (file := timing_file_at(path))]
        if not files:
            raise NothingThere(
                f"{self.name}: found no timing files; they belong in a KernelBench tree, "
                f"as {TIMINGS_FOLDER}/<host>/baseline_time_<mode>.json beside {MODULES_FOLDER}/level<N>/",
                self.commit,
            )
        if len(files) > MAX_TIMING_FILES:
            raise ReadError(f"{self.name}: has {len(files)} timing files; the limit is {MAX_TIMING_FILES}")
        return files

    def committed(self, path: str, limit: int) -> bytes | None:
        return self.blob(self._blobs.get(path), path, limit)

    def blob(self, blob: str | None, path: str, limit: int) -> bytes | None:
        return self.repository.read_blob(blob, name=path, limit=limit) if self.repository and blob else None

    def on_disk(self, path: str, limit: int) -> bytes | None:
        with reading_disk():
            if not self.folder or not (file := self.folder / path).is_file():
                return None
            if (size := file.stat().st_size) > limit:
                raise TooLarge(path, size, limit)
            return file.read_bytes()

    def modified_at(self, path: str) -> datetime:
        assert self.folder
        with reading_disk():
            return datetime.fromtimestamp((self.folder / path).stat().st_mtime, UTC)

    def _covers(self, host: str) -> bool:
        return self.scope == TIMINGS_FOLDER or self.scope.split("/")[2] == host

    @cached_property
    def _blobs(self) -> dict[str, str]:
        if not (self.repository and self.commit):
            return {}
        return self.repository.files(self.commit, MODULES_FOLDER, TIMINGS_FOLDER)


@contextmanager
def open_checkout(request: ReadRequest) -> Iterator[Checkout]:
    if is_url(request.location):
        repository = mirror(request.location, request.cache_dir, request.progress)
        commit = repository.resolve(request.ref)
        checkout = Checkout(name=repository.name, repository=repository, commit=commit)
    else:
        with reading_disk():
            checkout = _open_local(request.location, request.ref)
    with checkout.repository or nullcontext():
        yield checkout


def _open_local(location: str, ref: str | None) -> Checkout:
    path = local_path(location)
    root, scope = _root_and_scope(path)
    repository = Repository.at(root)
    if not repository:
        refuse_ref(path, ref)
        return Checkout(name=str(path), folder=root, scope=scope)
    if ref is None and repository.git_dir != root:
        commit = repository.find_commit("HEAD")
        return Checkout(name=str(path), repository=repository, commit=commit, folder=root, scope=scope)
    return Checkout(name=str(path), repository=repository, commit=repository.resolve(ref), scope=scope)


def _root_and_scope(path: Path) -> tuple[Path, str]:
    """People also point at `results`, `results/timing`, one host's folder or one timing file."""
    if not (path / TIMINGS_FOLDER).is_dir() and not Repository.at(path):
        if path.name == "results":
            return path.parent, TIMINGS_FOLDER
        for root in path.parents[:4]:
            if path.is_relative_to(root / TIMINGS_FOLDER):
                return root, path.relative_to(root).as_posix()
    return path, TIMINGS_FOLDER


def _listing(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []
