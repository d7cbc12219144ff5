"""Sorts the items of a file or folder by what they hold, since uploads keep no layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import AliasPath, BaseModel, Field, field_validator

from runs.manifests.entry import Skipped
from runs.manifests.fields import Flag, Magnitude, Ratio
from runs.manifests.intake import MAX_DEPTH
from sources.kit.files import SizeBudget, check_result_count
from sources.kit.folders import MAX_FILES, DataFile, check_file_count, reading_disk, walk
from sources.kit.privacy import skipped, without_homes
from sources.kit.reader import BadResult, Progress, ReadError
from sources.readers.flashinfer.documents import Definition, Evaluation, Solution, Trace
from sources.readers.flashinfer.json_items import JsonItem, items_in
from sources.readers.flashinfer.lookup import ByName

# Frozen: what is left of `libs` is in digests.
_PRIVATE_KEY = re.compile(r"host(?:_?name)?|node(?:_?name)?|machine|user(?:_?name)?|argv|command|cwd|home", re.I)


class StatedTolerance(BaseModel):
    max_atol: Magnitude = 0.01
    max_rtol: Magnitude = 0.01
    required_matched_ratio: Ratio = 0.99
    max_error_cap: Magnitude | None = None
    allow_negative_inf: Flag = False


class OwnTrace(Trace):
    tolerance: StatedTolerance | None = Field(default=None, validation_alias=AliasPath("workload", "tolerance"))
    has_nan: Any = Field(default=None, validation_alias=AliasPath("evaluation", "correctness", "has_nan"))

    @field_validator("evaluation")
    @classmethod
    def _without_host(cls, evaluation: Evaluation) -> Evaluation:
        """People's scripts add to `libs`, which is published."""
        libs = evaluation.environment.libs
        evaluation.environment.libs = {name: libs[name] for name in libs if not _PRIVATE_KEY.fullmatch(name)}
        return evaluation

    @property
    def is_sol_execbench(self) -> bool:
        """A trace does not name its harness, but only that one writes these."""
        is_own_status = self.evaluation.status.upper() in ("INVALID_REFERENCE", "REWARD_HACK")
        return self.tolerance is not None or self.has_nan is not None or is_own_status


@dataclass
class Collection:
    definitions: ByName[Definition] = field(default_factory=lambda: ByName(Definition))
    solutions: ByName[Solution] = field(default_factory=lambda: ByName(Solution))
    # Place, folder and trace.
    traces: list[tuple[str, str, OwnTrace]] = field(default_factory=list)
    unreadable: list[Skipped] = field(default_factory=list)


def collect(root: Path, progress: Progress) -> Collection:
    files, collection, budget = _files(root), Collection(), SizeBudget()
    is_layout = any(len(name.parts) > 1 for name in files)
    for done, (name, path) in enumerate(files.items(), 1):
        # A checkout holds other JSON too, which is no result.
        may_be_foreign = is_layout and name.parts[0] != "traces"
        # The harness leaves an empty file for a definition that it has not run.
        text = budget.read(path, may_be_empty=True)
        items = items_in(DataFile(str(name), text.encode)) if text.strip() else []
        for item in items:
            try:
                _sort(collection, name, item, may_be_foreign=may_be_foreign)
            except BadResult as error:
                collection.unreadable.append(skipped(item.place, str(error)))
            check_result_count(len(collection.traces) + len(collection.unreadable), root)
        progress("Reading files", done, len(files))
    if not collection.traces:
        first = collection.unreadable[0] if collection.unreadable else None
        cause = f"{first.item}: {first.reason}" if first else "definitions, workloads and solutions hold no results"
        raise ReadError(f"{root}: found no trace that can be read; {cause}")
    return collection


def _files(root: Path) -> dict[PurePosixPath, Path]:
    if not root.is_dir():
        return {PurePosixPath(root.name): root}
    with reading_disk():
        paths = sorted(islice(_json_files(root), MAX_FILES + 1))
    check_file_count(len(paths), root)
    return {PurePosixPath(path.relative_to(root).as_posix()): path for path in paths}


def _json_files(root: Path) -> Iterator[Path]:
    for parent, folders, names in walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        is_flat = Path(parent) == root and not folders
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if (is_flat or {".json", ".jsonl", ".ndjson"} & set(map(str.lower, path.suffixes))) and path.is_file():
                yield path


def _sort(collection: Collection, name: PurePosixPath, item: JsonItem, *, may_be_foreign: bool) -> None:
    if item.fault:
        raise BadResult(item.fault)
    fields = item.value if isinstance(item.value, dict) else {}
    item = replace(item, value=_without_homes(fields))
    if fields.get("evaluation") is not None:
        collection.traces.append((item.place, str(name.parent), item.read_as(OwnTrace)))
    elif "spec" in fields and "definition" in fields:
        collection.solutions.add(str(name), item)
    elif "outputs" in fields and "axes" in fields:
        collection.definitions.add(str(name), item)
    elif "workload" in fields or {"axes", "inputs"} <= fields.keys():
        # Each trace repeats its workload, so the list of workloads adds nothing.
        if fields.get("solution"):
            raise BadResult("it is a trace without an evaluation")
    elif not may_be_foreign:
        raise BadResult("it is no trace, definition, solution or workload")


def _without_homes(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise BadResult(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        # A log is scrubbed later, where its home directories tell which account names to look for.
        return {
            without_homes(key): part if (key, depth) == ("log", 1) else _without_homes(part, depth + 1)
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_without_homes(part, depth + 1) for part in value]
    return without_homes(value) if isinstance(value, str) else value
