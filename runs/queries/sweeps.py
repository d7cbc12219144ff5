"""Figures against the one axis that a source varied. Each point is ranked only in its own group."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from django.db.models import QuerySet

from kernelindex.lib.db.digests import Digest
from kernelindex.lib.db.prepared import PreparedLookup
from runs.display import warnings
from runs.manifests.metrics import Metric
from runs.models import Run
from runs.queries.operation_groups import GroupRow, OperationGroups

MAX_SERIES = 6
_MAX_POINTS = 60
_conditions = attrgetter("revision", "environment", "protocol", "metric_code", "statistic", "dtypes")


@dataclass(frozen=True)
class Sweep:
    axis: str
    metric: Metric
    # The value of the axis in each group.
    positions: dict[str, int]
    # By the implementation's title, in order of the axis.
    series: dict[str, list[Run]]
    left_out: int

    def series_by_group(self) -> list[dict[str, Run]]:
        return [{run.group_id: run for run in runs} for runs in self.series.values()]


def _leaders(groups: Sequence[str]) -> QuerySet[Run]:
    ranked = Run.objects.filter(group__in=groups, rank__isnull=False, position__lte=2 * MAX_SERIES)
    names = ("implementation__title", "implementation__slug", "operation__history_json", "group__workload")
    shown = ranked.select_related("implementation", "operation", "group")
    return shown.only("figure", "metric_code", *names, *warnings.COLUMNS).order_by("position", "group")


_LEADERS = PreparedLookup(_leaders, Digest)


def sweep_through(group: GroupRow, groups: OperationGroups) -> Sweep | None:
    alike = [other for other in groups.listed if other.ranked_count and _conditions(other) == _conditions(group)]
    axes_by_key = {other.key: other.axes for other in alike}
    candidates = [group.swept_axis] if group.swept_axis in group.axes else group.axes
    lines = {axis: _positions_along(axis, group, axes_by_key) for axis in candidates}
    axis = max(lines, key=lambda name: len(lines[name]), default=None)
    if axis is None or len(lines[axis]) < 2:
        return None
    positions = lines[axis]
    series: dict[str, dict[int, Run]] = defaultdict(dict)
    for run in _LEADERS(positions):
        if run.may_lead:
            series[run.implementation.title].setdefault(positions[run.group_id], run)
    titles = sorted(series, key=lambda title: -len(series[title]))[:MAX_SERIES]
    shown = {title: [run for _, run in sorted(series[title].items())] for title in sorted(titles)}
    return Sweep(axis, group.metric, positions, shown, left_out=len(series) - len(shown))


def _positions_along(axis: str, group: GroupRow, axes_by_key: dict[str, dict[str, int]]) -> dict[str, int]:
    """The groups that differ from this one in that axis alone, each with its value of the axis."""
    own = group.axes
    keys = {axes[axis]: key for key, axes in axes_by_key.items() if axis in axes and axes | {axis: own[axis]} == own}
    if group.ranked_count:
        keys[own[axis]] = group.key
    closest = sorted((value for value in keys if value > 0), key=lambda value: abs(value - own[axis]))[:_MAX_POINTS]
    return {keys[value]: value for value in sorted(closest)}
