"""For a large operation: chooses what a reader of all its groups would, and seldom reads them all."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q

from runs.catalog_facts import until_next_write
from runs.models import ComparisonGroup
from runs.queries.group_readers.sampled import SampledReader, fitting
from runs.queries.group_readers.whole import Axes, GroupReader, Pick
from runs.queries.operation_groups import MOST_WORKLOADS_OFFERED, GroupRow, OperationGroups, rows_of

_PATHS = {"gpu": "environment__gpu", "dtypes": "workload__dtypes"}


class _Outline(NamedTuple):
    """The little that every page needs to know of all the groups."""

    # By device, and under "" for any: the group that the page opens on.
    usual: dict[str, GroupRow | None]
    first_workloads: list[str]
    # By field: its values.
    chips: dict[str, set[str]]
    # By device and dtypes, then by parameter: its values.
    menus: dict[tuple[str, str], dict[str, set[str]]]


@until_next_write
def _outline_of(slug: str) -> _Outline:
    groups = OperationGroups(rows_of(ComparisonGroup.objects.filter(operation=slug)))
    menus: dict[tuple[str, str], dict[str, set[str]]] = {}
    for group in groups.listed:
        values = menus.setdefault((group.device, group.dtypes), defaultdict(set))
        for parameter, value in group.menu_choices.items():
            values[parameter].add(value)
    return _Outline(
        usual={device: groups.choose(device=device) for device in {"", *(device for device, _ in menus)}},
        first_workloads=list(dict.fromkeys(group.workload for group in groups.listed))[:MOST_WORKLOADS_OFFERED],
        chips={field: {getattr(group, field) for group in groups.listed} for field in _PATHS},
        menus=menus,
    )


class OutlinedReader(GroupReader):
    @cached_property
    def _indexed(self) -> SampledReader:
        """Asked only what it finds through an index, without a sample."""
        return SampledReader(self.operation)

    @cached_property
    def _outline(self) -> _Outline:
        return _outline_of(self.operation.slug)

    def by_key(self, key: str) -> GroupRow | None:
        return self._indexed.by_key(key)

    def choose(
        self, revision: str = "", terms: Sequence[str] = (), **wanted: str | None
    ) -> tuple[GroupRow | None, bool]:
        if wanted.get("key"):
            return self._indexed.choose(revision, terms, **wanted)
        fits = fitting(revision, terms)
        if fits and (chosen := self._part(fits).choose((), **wanted)):
            return chosen, True
        if workload := wanted.get("workload"):
            return self._part(Q(workload=workload)).choose((), **wanted), not fits
        return self._outline.usual.get(wanted.get("device") or ""), not fits

    def around(self, group: GroupRow) -> OperationGroups:
        further = self._outline.chips | self._outline.menus.get((group.device, group.dtypes), {})
        return OperationGroups(self._indexed.beside(group), is_part=True, further=further)

    def with_other(self, group: GroupRow, field: str, value: str) -> GroupRow | None:
        having = self._part(Q(**{_PATHS[field]: value}))
        return having.nearest(group, field, value) if having.listed else None

    def near_sizes(self, group: GroupRow, changed: Axes, pick: Pick) -> OperationGroups:
        return self._part(Q(environment__device=group.device, workload__dtypes=group.dtypes))

    def workloads_offered(self, group: GroupRow, around: OperationGroups) -> list[str]:
        return self._outline.first_workloads

    def _part(self, condition: Q) -> OperationGroups:
        return OperationGroups(rows_of(self.operation.groups.filter(condition)), is_part=True)
