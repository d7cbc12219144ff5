"""The tallies of the fastest known runs. A write adds and subtracts its own shapes, and reads no others."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from math import log
from operator import attrgetter
from typing import Any

from django.db.models import Max

from kernelindex.lib.db.changes import Change, Columns, compare, compare_by_key, deletions
from kernelindex.lib.db.hashed_keys import hashed_key
from kernelindex.lib.db.keyed import rows_by_key
from runs.models import FastestKnown, Tally
from runs.models.fastest_known import selection_id
from runs.models.tally import AGREEING, BILLION, SELECTION

# The values of AGREEING.
_Key = tuple[Any, ...]
_COLUMNS = (*AGREEING, "sort_key", "latency_ns", "runner_up_ns", "group_count", "floor_share")
_values_of = attrgetter(*_COLUMNS)
_SUMS = ("shapes", "contested", "across_groups", "sum_of_log_leads", "sum_of_shares")
_MAXIMA = ("best_share", "last_sort_key")
# A moderator can clear any figure, and a sum must stay within its column.
_LARGEST_SHARE = 1000


@dataclass(slots=True)
class _Total:
    shapes: int = 0
    contested: int = 0
    across_groups: int = 0
    sum_of_log_leads: int = 0
    sum_of_shares: int = 0
    best_share: float = 0.0
    last_sort_key: str = ""

    def add(self, sort_key: str, latency_ns: int, runner_up_ns: int | None, groups: int, share: float | None) -> None:
        self.shapes += 1
        self.last_sort_key = max(self.last_sort_key, sort_key)
        if runner_up_ns:
            self.contested += 1
            self.across_groups += groups > 1
            self.sum_of_log_leads += round(log(runner_up_ns / latency_ns) * BILLION)
        if share:
            self.sum_of_shares += round(min(share, _LARGEST_SHARE) * BILLION)
            self.best_share = max(self.best_share, share)


class _Totals(defaultdict[_Key, _Total]):
    def __init__(self) -> None:
        super().__init__(_Total)

    def add(self, values: Sequence[Any]) -> None:
        """One shape's values of _COLUMNS."""
        self[tuple(values[: len(AGREEING)])].add(*values[len(AGREEING) :])


class Moves:
    """The shapes that one write takes out of each tally and puts into it."""

    def __init__(self) -> None:
        self._gone, self._come = _Totals(), _Totals()

    def note(self, changes: Iterable[Change]) -> None:
        for change in changes:
            if not isinstance(change.row, FastestKnown):
                continue
            values = _values_of(change.row)
            if change.action != "insert":
                self._gone.add(values)
            if change.action != "delete":
                self._come.add(list(map(change.columns.get, _COLUMNS, values)))

    def tally_changes(self) -> Iterator[Change]:
        """Once the noted changes have been applied."""
        keys = {_tally_id(key): key for key in (*self._gone, *self._come)}
        stored = rows_by_key(Tally, keys)
        expected = {}
        for tally_id, key in keys.items():
            columns = self._moved(key, stored.get(tally_id) or _Total())
            if columns["shapes"] > 0:
                expected[key] = columns
            elif tally_id in stored:
                yield Change("delete", stored[tally_id])
        # A maximum cannot be subtracted.
        may_have_lost_a_maximum = [
            key
            for key, columns in expected.items()
            if (gone := self._gone[key]).shapes
            and (gone.last_sort_key == columns["last_sort_key"] or 0 < gone.best_share == columns["best_share"])
        ]
        for key, maxima in _maxima_of(may_have_lost_a_maximum):
            expected[key] |= maxima
        for tally_id, key in keys.items():
            if key in expected and tally_id in stored:
                yield from compare(stored[tally_id], expected[key])
            elif key in expected:
                yield Change("insert", Tally(id=tally_id, **_named(key), **expected[key]))

    def _moved(self, key: _Key, before: Tally | _Total) -> Columns:
        gone, come = self._gone[key], self._come[key]
        sums = {name: getattr(before, name) + getattr(come, name) - getattr(gone, name) for name in _SUMS}
        return sums | {name: max(getattr(before, name), getattr(come, name)) for name in _MAXIMA}


def all_tally_changes() -> Iterator[Change]:
    totals = _Totals()
    for values in FastestKnown.objects.values_list(*_COLUMNS).iterator():
        totals.add(values)
    expected = {_tally_id(key): _named(key) | asdict(total) for key, total in totals.items()}
    yield from compare_by_key(Tally, expected)
    strays = set(Tally.objects.values_list("id", flat=True)) - expected.keys()
    yield from deletions(Tally, strays)


def _maxima_of(keys: Sequence[_Key]) -> Iterator[tuple[_Key, Columns]]:
    """In one query, which may find a few other tallies too."""
    if not keys:
        return
    named = list(map(_named, keys))
    selections = {selection_id(*(each[name] for name in SELECTION)) for each in named}
    alike = FastestKnown.objects.filter(selection__in=selections, maker__in={each["maker"] for each in named})
    found = alike.values_list(*AGREEING)
    wanted = set(keys)
    for *key, best_share, last_sort_key in found.annotate(Max("floor_share"), Max("sort_key")):
        if tuple(key) in wanted:
            yield tuple(key), {"best_share": best_share or 0.0, "last_sort_key": last_sort_key}


def _named(key: _Key) -> Columns:
    return dict(zip(AGREEING, key, strict=True))


def _tally_id(key: _Key) -> int:
    return hashed_key(json.dumps(key))
