"""Latency against the one axis that a source varied. Each point is ranked only in its own group."""

from collections import defaultdict
from dataclasses import dataclass

from runs.models import Run
from runs.queries.operation_groups import Case, Cases

MAX_SERIES = 6
_MAX_POINTS = 60


@dataclass(frozen=True)
class Sweep:
    axis: str
    # The value of the axis in each group.
    positions: dict[str, int]
    # By the implementation's title, in order of the axis.
    series: dict[str, list[Run]]
    left_out: int


def sweep_through(case: Case, cases: Cases) -> Sweep | None:
    fixed = ("revision", "environment", "protocol", "statistic", "dtypes")
    alike = [
        (each, each.axes)
        for each in cases.listed
        if each.ranked and all(getattr(each, f) == getattr(case, f) for f in fixed)
    ]
    own = case.axes
    lines = {axis: _along(axis, own, alike, case) for axis in ([case.swept_axis] if case.swept_axis in own else own)}
    axis = max(lines, key=lambda name: len(lines[name]), default=None)
    if axis is None or len(lines[axis]) < 2:
        return None
    positions = lines[axis]
    series = defaultdict(dict)  # type: ignore[var-annotated]
    ranked = Run.objects.filter(group__in=positions, rank__isnull=False, position__lte=2 * MAX_SERIES)
    for run in ranked.for_tables().in_table_order():
        series[run.implementation.title].setdefault(positions[run.group_id], run)
    titles = sorted(series, key=lambda title: -len(series[title]))[:MAX_SERIES]
    shown = {title: [run for _, run in sorted(series[title].items())] for title in sorted(titles)}
    return Sweep(axis, positions, shown, len(series) - len(shown))


def _along(axis: str, own: dict[str, int], alike: list[tuple[Case, dict[str, int]]], case: Case) -> dict[str, int]:
    keys = {axes[axis]: each.key for each, axes in alike if axis in axes and axes | {axis: own[axis]} == own}
    if case.ranked:
        keys[own[axis]] = case.key
    closest = sorted((value for value in keys if value > 0), key=lambda value: abs(value - own[axis]))[:_MAX_POINTS]
    return {keys[value]: value for value in sorted(closest)}
