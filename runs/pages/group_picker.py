"""The choices of GPU, pass and workload above a ranking."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import urlencode

from django.http import QueryDict

from runs.models import Run
from runs.pages.size_picker import Menu, SizePicker, sizes_changed
from runs.queries.group_labels import differences, short_labels
from runs.queries.group_readers.whole import GroupReader
from runs.queries.operation_groups import GroupRow, OperationGroups


class Choice(NamedTuple):
    label: str
    address: str
    is_current: bool


@dataclass
class GroupPicker:
    asked: QueryDict
    groups: OperationGroups
    chosen: GroupRow
    # How it differs from what the menus of sizes asked for.
    missed: Sequence[str]
    # The group that the visitor came from, if their choice could not keep all the rest.
    origin: GroupRow | None
    # It does not fit the search or the implementation that led here.
    is_off_target: bool

    @classmethod
    def for_address(cls, reader: GroupReader, asked: QueryDict, terms: Sequence[str]) -> Self | None:
        """`terms` are those of the search that led here. None if no group is what the address asks for."""
        origin = reader.by_key(str(asked["from"])) if asked.get("from") else None
        missed: list[str] = []
        if origin and "to" in asked and asked.get("picked") in ("gpu", "dtypes"):
            chosen, fits = reader.with_other(origin, str(asked["picked"]), str(asked["to"])), True
        else:
            wanted = {"key": asked.get("group"), "device": asked.get("gpu"), "workload": asked.get("workload")}
            chosen, fits = reader.choose(asked.get("revision", ""), terms, **wanted)
        if chosen is None:
            return None
        if "sizes" in asked:
            origin = chosen if asked.get("group") else None
            chosen, missed = _with_sizes(reader, chosen, asked)
        return cls(asked, reader.around(chosen), chosen, missed, origin, is_off_target=not fits)

    @property
    def kept(self) -> dict[str, str]:
        """What the address says of the table, which holds for the next group too."""
        return {name: value for name in ("filter", "sort") if (value := self.asked.get(name))}

    def address_of(self, key: str, **more: str) -> str:
        return f"?{urlencode({'group': key, **more, **self.kept}, safe=':')}"

    def rows(self) -> dict[str, list[Choice]]:
        """The rows of links, by their heading."""
        rows = {"GPU": self._choices("gpu")}
        if self.groups.are_many:
            rows["Dtype"] = self._choices("dtypes")
        else:
            rows["Pass" if self.chosen.pass_name.endswith(" pass") else "Variant"] = self._choices("pass_name")
        return {heading: choices for heading, choices in rows.items() if len(choices) > 1}

    def menus(self) -> list[Menu]:
        return SizePicker(self.groups, self.chosen).menus() if self.groups.are_many else []

    def _choices(self, field: str) -> list[Choice]:
        values = {getattr(group, field) for group in (*self.groups.listed, self.chosen)}
        values.update(self.groups.further.get(field, ()))
        return [self._choice(field, value) for value in sorted(values)]

    def _choice(self, field: str, value: str) -> Choice:
        label = value or "none named"
        if value == getattr(self.chosen, field):
            return Choice(label, self.address_of(self.chosen.key), is_current=True)
        is_read = any(getattr(group, field) == value for group in self.groups.listed)
        nearest = self.groups.nearest(self.chosen, field, value) if is_read else None
        if nearest and not differences(nearest, self.chosen, field):
            return Choice(label, self.address_of(nearest.key), is_current=False)
        origin = {"picked": field, "from": self.chosen.key}
        if nearest and not self.groups.is_part:
            return Choice(label, self.address_of(nearest.key, **origin), is_current=False)
        # The nearest may be among the groups that were not read, so it is looked for once the link is followed.
        return Choice(label, f"?{urlencode({**origin, 'to': value, **self.kept}, safe=':')}", is_current=False)

    @property
    def unasked_changes(self) -> list[str]:
        origin = self.origin
        if origin and "sizes" in self.asked:
            return list(self.missed)
        return differences(self.chosen, origin, self.asked.get("picked", "")) if origin else []

    def workloads(self) -> dict[str, str]:
        """By the group's key."""
        if self.groups.are_many:
            return {}
        labels = short_labels(self.groups.with_same_gpu_and_pass(self.chosen))
        if len(set(labels.values())) < len(labels):
            hosts = Run.objects.filter(group__in=labels, position=1).values_list("group", "machine", "source__name")
            labels |= {key: f"{labels[key]} · {machine or source}" for key, machine, source in hosts}
        return labels


def _with_sizes(reader: GroupReader, start: GroupRow, asked: QueryDict) -> tuple[GroupRow, list[str]]:
    def closest(groups: OperationGroups) -> tuple[GroupRow, list[str]]:
        return SizePicker(groups, start).closest(asked)

    return closest(reader.near_sizes(start, sizes_changed(start, asked), lambda groups: closest(groups)[0]))
