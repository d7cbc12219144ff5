"""The difference between stored rows and what they should be, which a writer applies and a check lists."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from django.db import models

from kernelindex.lib.batches import batched
from kernelindex.lib.db import bulk
from kernelindex.lib.db.keyed import rows_by_key

Columns = dict[str, Any]


@dataclass(frozen=True)
class Change:
    action: Literal["insert", "update", "delete"]
    row: models.Model
    # For an update: the right value of each column whose stored value differs.
    columns: Columns = field(default_factory=dict)

    def describe(self) -> list[str]:
        table = self.row._meta.verbose_name
        if self.action == "insert":
            return [f"{table} {self.row}: is missing"]
        if self.action == "delete":
            return [f"{table} {self.row}: is stored, and nothing gives it"]
        return [
            f"{table} {self.row.pk}: {name} is {getattr(self.row, name)}, should be {value}"
            for name, value in self.columns.items()
        ]


def compare(row: models.Model, columns: Mapping[str, Any]) -> Iterator[Change]:
    if differing := {name: value for name, value in columns.items() if getattr(row, name) != value}:
        yield Change("update", row, differing)


def compare_by_key(model: type[models.Model], expected: Mapping[Any, Columns]) -> Iterator[Change]:
    """For rows that are derived as a whole, so that a missing one can be made."""
    stored = rows_by_key(model, expected)
    for key, columns in expected.items():
        if key in stored:
            yield from compare(stored[key], columns)
        else:
            yield Change("insert", bulk.new_row(model, {model._meta.pk.attname: key, **columns}))


def deletions(model: type[models.Model], keys: Collection[Any]) -> Iterator[Change]:
    """Of whichever of these rows are stored."""
    return (Change("delete", row) for row in rows_by_key(model, keys).values())


def apply(changes: Iterable[Change]) -> list[Change]:
    applied = list(changes)
    batches: dict[tuple[str, type[models.Model], tuple[str, ...]], list[Change]] = defaultdict(list)
    for change in applied:
        batches[change.action, type(change.row), tuple(change.columns)].append(change)
    # Deleting comes first, since a new row may need a unique value that an old one has.
    for (action, model, _), batch in batches.items():
        if action == "delete":
            for keys in batched(change.row.pk for change in batch):
                model._default_manager.filter(pk__in=keys).delete()
    for (action, model, names), batch in batches.items():
        if action == "insert":
            bulk.insert(model, [change.row for change in batch])
        elif action == "update":
            bulk.update(model, names, {change.row.pk: change.columns for change in batch})
    return applied
