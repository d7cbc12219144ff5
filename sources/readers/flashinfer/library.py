"""The definitions, workloads and solutions that traces refer to."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from sources.readers.flashinfer.documents import Definition, Solution, Workload, WorkloadLine
from sources.readers.flashinfer.json_items import Record
from sources.readers.flashinfer.layout import DataFile, Unusable

D = TypeVar("D", Definition, Solution)


class Shelf(Generic[D]):
    """Documents by the names that traces call them."""

    def __init__(self, shape: type[D]) -> None:
        self._shape: type[D] = shape
        self._found: dict[tuple[str, str], list[tuple[str, D]]] = defaultdict(list)
        # An unreadable file cannot tell its name, but upstream names files after what they hold.
        self._unreadable: dict[str, str] = {}

    def add(self, file_name: str, record: Record) -> None:
        try:
            document = record.read_as(self._shape)
        except Unusable:
            self._unreadable[PurePosixPath(file_name).stem] = record.place
            raise
        scope = document.definition if isinstance(document, Solution) else ""
        self._found[scope, document.name].append((record.place, document))

    def find(self, name: str, scope: str = "") -> D | None:
        kind = self._shape.__name__.lower()
        if not (found := self._found.get((scope, name))):
            if name in self._unreadable:
                raise Unusable(f"its {kind} {self._unreadable[name]} cannot be read")
            return None
        first_place, first = found[0]
        if rival := next((place for place, other in found[1:] if other != first), None):
            raise Unusable(f"its {kind} {name} is given differently by {first_place} and {rival}")
        return first


class Library:
    def __init__(self) -> None:
        self._definitions = Shelf(Definition)
        self._solutions = Shelf(Solution)
        self._workloads: dict[tuple[str, str | None], list[Workload]] = defaultdict(list)

    def add(self, file: DataFile, record: Record) -> None:
        if file.folder == "definitions":
            self._definitions.add(file.name, record)
        elif file.folder == "solutions":
            self._solutions.add(file.name, record)
        else:
            line = record.read_as(WorkloadLine)
            self._workloads[line.definition, line.workload.uuid].append(line.workload)

    def definition(self, name: str) -> Definition:
        if definition := self._definitions.find(name):
            return definition
        raise Unusable(f"its definition {name} is not under definitions/")

    def solution(self, name: str, definition: str) -> Solution | None:
        return self._solutions.find(name, definition)

    def lists_differently(self, definition: str, workload: Workload) -> bool:
        listed = self._workloads.get((definition, workload.uuid))
        return bool(workload.uuid and listed and workload not in listed)
