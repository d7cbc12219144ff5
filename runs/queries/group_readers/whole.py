"""Reads all of an operation's groups. What it chooses is the standard for the other readers."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from runs.models import Operation
from runs.queries.operation_groups import GroupRow, OperationGroups
from runs.search.index import retrieval

Axes = dict[str, int]
Pick = Callable[[OperationGroups], GroupRow]


class GroupReader:
    # Whether some choices are made among a sample of the groups.
    uses_samples = False

    def __init__(self, operation: Operation) -> None:
        self.operation = operation

    @cached_property
    def _groups(self) -> OperationGroups:
        return OperationGroups.of(self.operation)

    def by_key(self, key: str) -> GroupRow | None:
        """Also one with no listed run."""
        return next((group for group in self._groups.all if group.key == key), None)

    def choose(
        self, revision: str = "", terms: Sequence[str] = (), **wanted: str | None
    ) -> tuple[GroupRow | None, bool]:
        """A group with the `wanted` fields, and whether it also has that revision, or else those search terms."""
        fitting: Collection[str] | None = None
        if revision:
            fitting = {group.key for group in self._groups.listed if group.revision == revision}
        elif terms:
            fitting = {group.key for group in retrieval.groups_of([self.operation.slug], terms)}
        chosen = self._groups.choose(fitting or (), **wanted)
        return chosen, fitting is None or bool(chosen and chosen.key in fitting)

    def around(self, group: GroupRow) -> OperationGroups:
        """What a page needs to offer the choices that lead away from this group."""
        return self._groups

    def with_other(self, group: GroupRow, field: str, value: str) -> GroupRow | None:
        """The group most like this one that has this `gpu` or these `dtypes`."""
        is_measured = any(getattr(other, field) == value for other in self._groups.listed)
        return self._groups.nearest(group, field, value) if is_measured else None

    def near_sizes(self, group: GroupRow, changed: Axes, pick: Pick) -> OperationGroups:
        """The groups to `pick` from, for someone who has changed these of the group's sizes."""
        return self._groups

    def workloads_offered(self, group: GroupRow, around: OperationGroups) -> list[str]:
        """The keys of those that the API lists beside this group's, the most fitting first."""
        return [other.workload for other in around.listed]
