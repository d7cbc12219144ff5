"""Sorts the records of a file or folder by what they hold, since uploads keep no layout."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, Generic, NoReturn

from runs.manifests.intake import MAX_DEPTH
from sources.kit.privacy import without_homes
from sources.readers.base import Progress, ReadError
from sources.readers.files import check_result_count, open_text
from sources.readers.flashinfer.documents import Definition, Solution
from sources.readers.flashinfer.json_items import Record, records_in
from sources.readers.flashinfer.layout import DataFile, Unusable
from sources.readers.flashinfer.library import D, Shelf
from sources.readers.own_files import MAX_FILES, Allowance, check_file_count, skipped
from sources.readers.traces.documents import OwnTrace

_FOREIGN = "it is no trace, definition, solution or workload"


class Shelves(Generic[D]):
    """Two problem folders can define one name differently, so a trace's own folder is searched first."""

    def __init__(self, shape: type[D]) -> None:
        self._all: Shelf[D] = Shelf(shape)
        self._by_folder: dict[str, Shelf[D]] = defaultdict(lambda: Shelf(shape))

    def add(self, file: PurePosixPath, record: Record) -> None:
        self._all.add(file.name, record)
        self._by_folder[str(file.parent)].add(file.name, record)

    def find(self, folder: str, name: str, scope: str = "") -> D | None:
        return self._by_folder[folder].find(name, scope) or self._all.find(name, scope)


@dataclass
class Collection:
    definitions: Shelves[Definition] = field(default_factory=lambda: Shelves(Definition))
    solutions: Shelves[Solution] = field(default_factory=lambda: Shelves(Solution))
    # Place, folder and trace.
    traces: list[tuple[str, str, OwnTrace]] = field(default_factory=list)
    # Place and reason.
    unreadable: list[tuple[str, str]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.traces) + len(self.unreadable)


def collect(root: Path, progress: Progress) -> Collection:
    files, collection, allowance = _files(root), Collection(), Allowance()
    is_layout = any(len(name.parts) > 1 for name in files)
    for done, (name, path) in enumerate(files.items(), 1):
        # A checkout holds other JSON too, which is no result.
        may_be_foreign = is_layout and name.parts[0] != "traces"
        for record in _records(name, path, allowance):
            try:
                _sort(collection, name, record, may_be_foreign=may_be_foreign)
            except Unusable as error:
                collection.unreadable.append((record.place, str(error)))
            check_result_count(len(collection), root)
        progress("Reading files", done, len(files))
    if not collection.traces:
        first = skipped(*collection.unreadable[0]) if collection.unreadable else None
        cause = f"{first.item}: {first.reason}" if first else "definitions, workloads and solutions hold no results"
        raise ReadError(f"{root}: found no trace that can be read; {cause}")
    return collection


def _files(root: Path) -> dict[PurePosixPath, Path]:
    if not root.is_dir():
        return {PurePosixPath(root.name): root}
    paths = sorted(islice(_walk(root), MAX_FILES + 1))
    check_file_count(len(paths), root)
    return {PurePosixPath(path.relative_to(root).as_posix()): path for path in paths}


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> NoReturn:
        raise ReadError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(root, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        is_flat = Path(parent) == root and not folders
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if (is_flat or {".json", ".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes))) and path.is_file():
                yield path


def _records(name: PurePosixPath, path: Path, allowance: Allowance) -> Iterable[Record]:
    with open_text(path) as file:
        head = file.read(1000)
    # The harness leaves an empty file for a definition that it has not run.
    if len(head) < 1000 and not head.strip():
        return ()
    return records_in(DataFile(str(name), allowance.read(path).encode))


def _sort(collection: Collection, name: PurePosixPath, record: Record, *, may_be_foreign: bool) -> None:
    if record.fault:
        raise Unusable(record.fault)
    fields = record.value if isinstance(record.value, dict) else {}
    record = replace(record, value=_without_homes(fields))
    if fields.get("evaluation") is not None:
        collection.traces.append((record.place, str(name.parent), record.read_as(OwnTrace)))
    elif "spec" in fields and "definition" in fields:
        collection.solutions.add(name, record)
    elif "outputs" in fields and "axes" in fields:
        collection.definitions.add(name, record)
    elif "workload" in fields or {"axes", "inputs"} <= fields.keys():
        # Each trace repeats its workload, so the list of workloads adds nothing.
        if fields.get("solution"):
            raise Unusable("it is a trace without an evaluation")
    elif not may_be_foreign:
        raise Unusable(_FOREIGN)


def _without_homes(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise Unusable(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        # A log is scrubbed later, where its home directories tell which account names to look for.
        return {
            without_homes(key): item if (key, depth) == ("log", 1) else _without_homes(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_without_homes(item, depth + 1) for item in value]
    return without_homes(value) if isinstance(value, str) else value
