"""A comparison group as a table with a bar for each run."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet

from kernelindex.lib.db.digests import Digest
from kernelindex.lib.db.prepared import PreparedQuery
from kernelindex.lib.web.charts import Bar
from runs.display import warnings
from runs.models import Run

_LEADERS_SHOWN = 3
_NEIGHBOURS_SHOWN = 2
# One slow sample must not squeeze every bar, so a range that goes further than this is drawn open-ended.
_RANGE_ROOM = 1.3
_COLUMNS = [
    "group", "operation", "rank", "position", "evidence", "figure", "metric_code", "min_ns", "max_ns", "p20_ns",
    "p80_ns", "floor_share", "fits_cache", "peak_memory_bytes", "implementation__title",
    "implementation__written_by_model", "commit", *warnings.COLUMNS,
]  # fmt: skip


class Standing(NamedTuple):
    run: Run
    bar: Bar | None
    follows_gap: bool


class Standings(NamedTuple):
    rows: list[Standing]
    baseline: Run | None
    # Whether any run has something for these columns.
    has_range: bool
    has_memory: bool
    has_share: bool


def standings(runs: Sequence[Run]) -> Standings:
    largest = max((run.figure or 0 for run in runs), default=0)
    slowest_samples = [spread[1] for run in runs if (spread := run.spread)]
    axis = max(largest, min(max(slowest_samples, default=0), largest * _RANGE_ROOM))
    rows, previous = [], None
    for run in runs:
        follows_gap = bool(previous and run.position and run.position > previous + 1)
        rows.append(Standing(run, _bar(run, axis), follows_gap))
        previous = run.position
    baseline_id = runs[0].group.baseline_id
    return Standings(
        rows,
        baseline=next((run for run in runs if run.id == baseline_id), None),
        has_range=bool(slowest_samples),
        has_memory=any(run.peak_memory_bytes for run in runs),
        has_share=any(run.floor_share for run in runs),
    )


def neighbours_of(run: Run) -> list[Run]:
    """The leaders, the baseline and the run's neighbours: a few rows, however large the group."""
    if run.position and run.group.listed_count == 1:
        return [run]
    first, last = (run.position - _NEIGHBOURS_SHOWN, run.position + _NEIGHBOURS_SHOWN) if run.position else (0, 0)
    members = _AROUND(run.group_id, first, last, run.id, run.group.baseline_id or run.id)
    for member in members:
        member.group, member.operation = run.group, run.operation
    return members


def _around(group: str, first: int, last: int, own: UUID, baseline: UUID) -> QuerySet[Run]:
    leading, near = Q(group=group, position__lte=_LEADERS_SHOWN), Q(group=group, position__range=(first, last))
    members = Run.objects.filter(leading | near | Q(id__in=[own, baseline])).select_related("implementation")
    return members.only(*_COLUMNS).in_table_order()


_AROUND = PreparedQuery(_around, Digest, int, int, UUID, UUID)


def _bar(run: Run, axis: float) -> Bar | None:
    if not run.figure:
        return None

    def percent(figure: float) -> float:
        return round(min(100, 100 * figure / axis), 1)

    if run.spread is None:
        return Bar(percent(run.figure))
    low, high = run.spread
    return Bar(percent(run.figure), (percent(low), percent(high)), is_cut=high > axis)
