"""Finds the files in which a dataset keeps the recorded inputs of its workloads."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from kernelindex.lib.text import printable
from sources.kit.folders import MAX_DATASET_FILES, DataFile, check_file_count, file_at, reading_disk, walk
from sources.kit.hub import HubDataset, is_address
from sources.kit.reader import BadResult, ReadRequest
from sources.readers.flashinfer.documents import Workload, WorkloadLine
from sources.readers.flashinfer.json_items import JsonItem, items_in
from sources.readers.flashinfer.names import distinct_tokens, workload_id
from sources.readers.flashinfer.operations import generator_of


@dataclass(frozen=True)
class InputName:
    # None for SOL-ExecBench's workload lines, which do not name theirs.
    definition: str | None
    # These two are as a workload's manifest has them.
    generator: str
    token: str


@dataclass(frozen=True)
class Place:
    path: str
    key: str


def places_in(request: ReadRequest) -> tuple[dict[InputName, Place], list[str]]:
    """From the location's workloads and traces, with the faults found. Of two that differ, a trace's is taken."""
    places: dict[InputName, Place] = {}
    faults = []
    for file in sorted(_files(request, _may_list_workloads), key=lambda file: file.folder == "traces"):
        for item in items_in(file):
            try:
                places |= dict(_recorded_inputs(item))
            except BadResult as error:
                faults.append(printable(f"{item.place[:500]}: {str(error)[:500]}"))
    return places, faults


def tensor_files(request: ReadRequest, paths: Collection[str]) -> dict[str, DataFile]:
    """Those of these paths that the location has. A workload's path may start with folders above the location."""
    endings = {path: _endings(path) for path in paths}
    wanted = {ending for each in endings.values() for ending in each}
    files = {file.name: file for file in _files(request, wanted.__contains__)}
    found = {path: next((files[ending] for ending in each if ending in files), None) for path, each in endings.items()}
    return {path: file for path, file in found.items() if file}


def _endings(path: str) -> list[str]:
    parts = PurePosixPath(path).parts
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _may_list_workloads(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in (".json", ".jsonl") and path.parts[0] not in ("definitions", "solutions")


def _recorded_inputs(item: JsonItem) -> Iterator[tuple[InputName, Place]]:
    fields = item.value if isinstance(item.value, dict) else {}
    if "workload" in fields:
        line = item.read_as(WorkloadLine)
        definition, workload = line.definition, line.workload
    elif item.fault or ("inputs" in fields and "outputs" not in fields):
        definition, workload = None, item.read_as(Workload)
    else:
        # A definition, a solution, or other JSON of a checkout.
        return
    tokens, generator = distinct_tokens(workload.inputs), generator_of("safetensors", workload_id(workload))
    for name, given in workload.inputs.items():
        if given.type == "safetensors" and given.path and given.tensor_key:
            yield InputName(definition, generator, tokens[name]), Place(given.path, given.tensor_key)


def _files(request: ReadRequest, is_wanted: Callable[[str], bool]) -> list[DataFile]:
    if is_address(request.location):
        return HubDataset.at(request.location).download(request, request.location, is_wanted)[1]
    root = file_at(request.location)
    with reading_disk():
        names = sorted(islice(filter(is_wanted, _names_under(root)), MAX_DATASET_FILES + 1))
    check_file_count(len(names), root, MAX_DATASET_FILES)
    return [DataFile.at(name, root / name) for name in names]


def _names_under(root: Path) -> Iterable[str]:
    for parent, folders, names in walk(root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name).relative_to(root).as_posix() for name in names)
