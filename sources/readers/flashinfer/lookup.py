"""Definitions and solutions, by the names that traces call them."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from sources.kit.reader import BadResult
from sources.readers.flashinfer.documents import Definition, Solution
from sources.readers.flashinfer.json_items import JsonItem

D = TypeVar("D", Definition, Solution)


class ByName(Generic[D]):
    def __init__(self, shape: type[D]) -> None:
        self._shape: type[D] = shape
        # By folder, scope and name. Under the folder None are those of all folders.
        self._found: dict[tuple[str | None, str, str], list[tuple[str, D]]] = defaultdict(list)
        # An unreadable file cannot tell its name, but upstream names files after what they hold.
        self._unreadable: dict[str, str] = {}

    def add(self, file_name: str, item: JsonItem) -> None:
        try:
            document = item.read_as(self._shape)
        except BadResult:
            self._unreadable[PurePosixPath(file_name).stem] = item.place
            raise
        scope = document.definition if isinstance(document, Solution) else ""
        for folder in (str(PurePosixPath(file_name).parent), None):
            self._found[folder, scope, document.name].append((item.place, document))

    def find(self, name: str, scope: str = "", *, folder: str | None = None) -> D | None:
        """Two problem folders can define one name differently, so the given one is searched first."""
        kind = self._shape.__name__.lower()
        if not (found := self._found.get((folder, scope, name)) or self._found.get((None, scope, name))):
            if name in self._unreadable:
                raise BadResult(f"its {kind} {self._unreadable[name]} cannot be read")
            return None
        first_place, first = found[0]
        if other_place := next((place for place, other in found[1:] if other != first), None):
            raise BadResult(f"its {kind} {name} is given differently by {first_place} and {other_place}")
        return first
