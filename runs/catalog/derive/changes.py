from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import models

from kernelindex.lib.db import bulk


@dataclass(frozen=True)
class Change:
    row: models.Model
    # Column name to derived value, for the columns whose stored value differs.
    derived: dict[str, Any]
    # Or "insert" or "delete", for a row that is derived as a whole.
    fate: str = "update"


def compare(row: models.Model, derived: Mapping[str, Any]) -> Iterator[Change]:
    if differing := {name: value for name, value in derived.items() if getattr(row, name) != value}:
        yield Change(row, differing)


def apply(changes: Iterable[Change]) -> list[Change]:
    applied = list(changes)
    alike: dict[tuple[str, type[models.Model], tuple[str, ...]], list[Change]] = defaultdict(list)
    for change in applied:
        alike[change.fate, type(change.row), tuple(change.derived)].append(change)
    # In the order of the alphabet, which is delete, insert, update.
    for (fate, model, names), batch in sorted(alike.items(), key=lambda item: item[0][0]):
        if fate == "update":
            bulk.update(model, names, [(*change.derived.values(), change.row.pk) for change in batch])
        else:
            (bulk.insert if fate == "insert" else bulk.delete)(model, [change.row for change in batch])
    return applied
