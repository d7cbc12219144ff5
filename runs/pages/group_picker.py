"""The choices of GPU, pass and workload above a ranking."""

from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import QueryDict

from runs.models import Run
from runs.queries.operation_groups import GroupRow, OperationGroups, differences, short_labels


class Choice(NamedTuple):
    label: str
    address: str
    is_current: bool


@dataclass
class GroupPicker:
    asked: QueryDict
    groups: OperationGroups
    chosen: GroupRow

    @property
    def kept(self) -> dict[str, str]:
        """What the address says of the table, which holds for the next group too."""
        return {name: value for name in ("filter", "sort") if (value := self.asked.get(name))}

    def address_of(self, key: str, **more: str) -> str:
        return f"?{urlencode({'group': key, **more, **self.kept}, safe=':')}"

    def choices(self, field: str) -> list[Choice]:
        values = sorted({getattr(group, field) for group in (*self.groups.listed, self.chosen)} - {""})
        return [self._choice(field, value) for value in values]

    def _choice(self, field: str, value: str) -> Choice:
        if value == getattr(self.chosen, field):
            return Choice(value, self.address_of(self.chosen.key), is_current=True)
        nearest = self.groups.nearest(self.chosen, field, value)
        origin = {"picked": field, "from": self.chosen.key} if differences(nearest, self.chosen, field) else {}
        return Choice(value, self.address_of(nearest.key, **origin), is_current=False)

    @property
    def origin(self) -> GroupRow | None:
        """The group that the visitor came from, if their choice could not keep all the rest."""
        return next((group for group in self.groups.all if group.key == self.asked.get("from")), None)

    @property
    def unasked_changes(self) -> list[str]:
        origin = self.origin
        return differences(self.chosen, origin, self.asked.get("picked", "")) if origin else []

    def workloads(self) -> dict[str, str]:
        """By the group's key."""
        labels = short_labels(self.groups.with_same_gpu_and_pass(self.chosen))
        if len(set(labels.values())) < len(labels):
            hosts = Run.objects.filter(group__in=labels, position=1).values_list("group", "machine", "source__name")
            labels |= {key: f"{labels[key]} · {machine or source}" for key, machine, source in hosts}
        return labels
