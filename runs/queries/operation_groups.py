"""An operation's comparison groups, as the choices of GPU, pass and workload that lead to them."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from itertools import chain
from math import exp, fsum, log
from operator import attrgetter
from typing import NamedTuple, Self

from django.db.models import QuerySet

from runs.display.formatting import in_display_order
from runs.manifests.metrics import Metric, metric_from_code
from runs.models import ComparisonGroup, Operation
from runs.vocabulary.passes import pass_or_variant

# With more, one list of workloads is too long to choose from.
_MANY_GROUPS = 200
_USUAL_GPU = "H100"
MOST_WORKLOADS_OFFERED = 200
# The parameters of the menus: one for the variant, and one for each axis.
VARIANT = "variant"
AXIS_PREFIX = "axis."


@lru_cache(512)
def _axes_in(text: str) -> dict[str, int]:
    """Groups on several GPUs share their sizes, and each choice on a page reads them again."""
    return dict(json.loads(text))


class GroupRow(NamedTuple):
    """A comparison group in plain values, since an operation can have thousands."""

    key: str
    device: str
    gpu: str
    environment: str
    protocol: str
    metric_code: str
    statistic: str
    revision: str
    variant: str
    workload: str
    label: str
    sort_key: str
    axes_json: str
    swept_axis: str
    dtypes: str
    ranked_count: int
    listed_count: int
    leading_figure: float | None

    @property
    def metric(self) -> Metric:
        return metric_from_code(self.metric_code)

    @property
    def axes(self) -> dict[str, int]:
        return dict(_axes_in(self.axes_json))

    @property
    def menu_choices(self) -> dict[str, str]:
        return {VARIANT: self.variant, **{AXIS_PREFIX + name: str(size) for name, size in self.axes.items()}}

    @property
    def axes_in_order(self) -> dict[str, int]:
        """As its label has them."""
        parts = [part.partition(" = ")[0] for part in self.label.split(" · ")]
        axes = self.axes
        return {name: axes[name] for name in in_display_order(axes, [part for part in parts if part in axes])}

    @property
    def pass_name(self) -> str:
        return pass_or_variant(self.variant)


_PATHS = {
    "device": "environment__device",
    "gpu": "environment__gpu",
    "variant": "workload__revision__variant",
    **{name: f"workload__{name}" for name in ("revision", "label", "sort_key", "axes_json", "swept_axis", "dtypes")},
}
_COLUMNS = [_PATHS.get(name, name) for name in GroupRow._fields]


def rows_of(groups: QuerySet[ComparisonGroup], most: int | None = None) -> list[GroupRow]:
    return [GroupRow._make(row) for row in groups.values_list(*_COLUMNS)[:most]]


class OperationGroups:
    """All of an operation's groups, or the part of them that `runs.queries.group_readers` has read."""

    def __init__(
        self, rows: Iterable[GroupRow], is_part: bool = False, further: dict[str, set[str]] | None = None
    ) -> None:
        # Also those whose runs have all been superseded or retracted.
        self.all = sorted(rows, key=attrgetter("gpu", "sort_key", "key"))
        self.is_part = is_part
        # For a part, by field or by a menu's parameter: values that the operation's other groups have.
        self.further = further or {}

    @classmethod
    def of(cls, operation: Operation) -> Self:
        return cls(rows_of(operation.groups.all()))

    @cached_property
    def listed(self) -> list[GroupRow]:
        return [group for group in self.all if group.listed_count]

    @property
    def are_many(self) -> bool:
        return self.is_part or len(self.listed) > _MANY_GROUPS

    def choose(self, preferred: Collection[str] = (), **wanted: str | None) -> GroupRow | None:
        """The group with these fields that has the most to show: a forward pass, and the most ranked runs.

        Those with a `preferred` key come before all others.
        """

        def interest(group: GroupRow) -> tuple[bool, bool, int]:
            has_leader = group.leading_figure is not None
            return has_leader, "backward" not in group.variant, group.ranked_count

        given = {name: value for name, value in wanted.items() if value}
        matching = self.all if "key" in given else self.listed
        for name, value in given.items():
            matching = [group for group in matching if getattr(group, name) == value]
        if not matching:
            return None
        fitting = [group for group in matching if group.key in preferred] or matching
        if self.are_many:
            best = most_usual([group for group in fitting if group.ranked_count > 1] or fitting)
        else:
            best = max(fitting, key=interest)
        return _fastest_like(best, fitting)

    def nearest(self, group: GroupRow, field: str, value: str) -> GroupRow:
        """Where changing one choice leads, with as many of the others kept as can be."""

        parts = set(group.label.split(" · "))

        def likeness(other: GroupRow) -> tuple[int, ...]:
            names = ("gpu", "pass_name", "dtypes", "axes_json", "variant", "metric_code")
            kept = [getattr(other, name) == getattr(group, name) for name in names]
            shared_parts = len(parts.intersection(other.label.split(" · ")))
            return *kept, shared_parts, other.leading_figure is not None

        candidates = [other for other in self.listed if getattr(other, field) == value]
        return _fastest_like(max(candidates, key=likeness), candidates)

    def with_same_gpu_and_pass(self, group: GroupRow) -> list[GroupRow]:
        """With the group itself, also if it has no listed run."""
        alike = (other for other in self.all if (other.device, other.pass_name) == (group.device, group.pass_name))
        return [other for other in alike if other.listed_count or other == group]


def most_usual(groups: list[GroupRow]) -> GroupRow:
    """The one whose label has the most in common with the others, and the largest of several such."""
    groups = [group for group in groups if _USUAL_GPU in group.gpu] or groups
    groups = sorted(groups, key=attrgetter("gpu", "sort_key", "key"), reverse=True)
    parts = {group.label: group.label.split(" · ") for group in groups}
    uses = Counter(chain.from_iterable(parts[group.label] for group in groups))
    log_uses = {part: log(count) for part, count in uses.items()}
    geometric_means = {label: exp(fsum(map(log_uses.__getitem__, own)) / len(own)) for label, own in parts.items()}
    return max(groups, key=lambda group: geometric_means[group.label])


def _fastest_like(group: GroupRow, others: list[GroupRow]) -> GroupRow:
    """Of the groups with its workload, GPU and metric. By size, anyone's many slow runs would hide a fast one."""
    case = attrgetter("workload", "device", "metric_code")
    own = case(group)
    alike = [other for other in others if case(other) == own and other.leading_figure]
    return min(alike, key=lambda other: group.metric.time_of(other.leading_figure or 1), default=group)
