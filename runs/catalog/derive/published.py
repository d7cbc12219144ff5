"""The counts of published runs. A write adds its own runs and records to them, and reads no others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from django.db.models import Count, Q

from kernelindex.lib.db.changes import Change, compare_by_key, deletions
from kernelindex.lib.db.hashed_keys import hashed_key
from kernelindex.lib.db.keyed import rows_by_key
from runs.models import Operation, PublishedCount, Run

_NEVER = datetime.min.replace(tzinfo=UTC)


class _Key(NamedTuple):
    source: str
    day: date
    operation: str
    device: str

    @property
    def id(self) -> int:
        return hashed_key(" ".join(map(str, self)))


@dataclass
class _Total:
    last_published_at: datetime = _NEVER
    runs: int = 0
    first_records: int = 0

    def add(self, published_at: datetime, runs: int, first_records: int) -> None:
        self.last_published_at = max(self.last_published_at, published_at)
        self.runs += runs
        self.first_records += first_records


class _Totals(defaultdict[_Key, _Total]):
    def __init__(self) -> None:
        super().__init__(_Total)

    def add(self, source: str, at: datetime, operation: str, device: str, runs: int, first_records: int) -> None:
        self[_Key(source, at.astimezone(UTC).date(), operation, device)].add(at, runs, first_records)

    def changes(self) -> Iterator[Change]:
        return compare_by_key(PublishedCount, {key.id: key._asdict() | vars(total) for key, total in self.items()})


class Additions:
    """What one write adds to each count. An older run can take a first record away, so that count may fall."""

    def __init__(self) -> None:
        self._totals = _Totals()

    def note_stored(self, runs: Iterable[Run]) -> None:
        for run in runs:
            self._add(run, runs=1, first_records=int(_is_first_record(run.record_at, run.beaten_figure)))

    def note_ranked(self, changes: Iterable[Change]) -> None:
        for change in changes:
            run, columns = change.row, change.columns
            if isinstance(run, Run) and ("record_at" in columns or "beaten_figure" in columns):
                after = columns.get("record_at", run.record_at), columns.get("beaten_figure", run.beaten_figure)
                was_first, is_first = _is_first_record(run.record_at, run.beaten_figure), _is_first_record(*after)
                if was_first != is_first:
                    self._add(run, runs=0, first_records=1 if is_first else -1)

    def changes(self) -> Iterator[Change]:
        """Ask only once."""
        keys = {key.id: key for key in self._totals}
        for row_id, row in rows_by_key(PublishedCount, keys).items():
            self._totals[keys[row_id]].add(row.last_published_at, row.runs, row.first_records)
        return self._totals.changes()

    def _add(self, run: Run, runs: int, first_records: int) -> None:
        self._totals.add(run.source_id, run.published_at, run.operation_id, run.device_id, runs, first_records)


def published_count_changes(slugs: Collection[str]) -> Iterator[Change]:
    """Counts the runs of these operations again."""
    # Runs that are published together share the instant, so there are few rows, and no run's day is worked out.
    alike = Run.objects.filter(operation__in=slugs).values_list("source", "published_at", "operation", "device")
    totals = _Totals()
    for values in alike.annotate(runs=Count("id"), firsts=Count("record_at", filter=Q(beaten_figure=None))):
        totals.add(*values)
    yield from totals.changes()
    stored = PublishedCount.objects.filter(operation__in=slugs).values_list("id", flat=True)
    yield from deletions(PublishedCount, set(stored) - {key.id for key in totals})


def all_counted_operations() -> set[str]:
    """Also those that only a wrong count names."""
    counted = PublishedCount.objects.values_list("operation", flat=True).distinct()
    return {*Operation.objects.values_list("slug", flat=True), *counted}


def _is_first_record(record_at: datetime | None, beaten_figure: float | None) -> bool:
    return record_at is not None and beaten_figure is None
