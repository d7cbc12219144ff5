"""A menu for each size, for an operation with too many workloads for one list."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.http import QueryDict

from runs.queries.operation_groups import AXIS_PREFIX, VARIANT, GroupRow, OperationGroups


class Menu(NamedTuple):
    parameter: str
    label: str
    current: str
    # The values that were measured with all the other choices as they are, and those that were not.
    exact: list[str]
    others: list[str]


@dataclass
class SizePicker:
    """Among the groups with the GPU and the dtypes of `chosen`."""

    groups: OperationGroups
    chosen: GroupRow

    @cached_property
    def _choices(self) -> dict[GroupRow, dict[str, str]]:
        chosen = self.chosen
        alike = [
            group for group in self.groups.listed if (group.device, group.dtypes) == (chosen.device, chosen.dtypes)
        ]
        return {group: group.menu_choices for group in (*alike, chosen)}

    @property
    def _own_in_order(self) -> dict[str, str]:
        sizes = {AXIS_PREFIX + name: str(size) for name, size in self.chosen.axes_in_order.items()}
        return {VARIANT: self.chosen.variant, **sizes}

    def menus(self) -> list[Menu]:
        own = self._own_in_order
        menus = []
        for parameter, current in own.items():
            having = [choices for choices in self._choices.values() if parameter in choices]
            values = {choices[parameter] for choices in having} | self.groups.further.get(parameter, set())
            exact = {choices[parameter] for choices in having if choices | {parameter: current} == own}
            if len(values) > 1:
                label = parameter.removeprefix(AXIS_PREFIX)
                menus.append(Menu(parameter, label, current, _in_order(exact), _in_order(values - exact)))
        return menus

    def closest(self, asked: QueryDict) -> tuple[GroupRow, list[str]]:
        """The group that the menus lead to, and how it differs from what they said. What was changed counts most."""
        own = self._own_in_order
        wanted = {parameter: asked.get(parameter, current) for parameter, current in own.items()}
        changed = [parameter for parameter in wanted if wanted[parameter] != own[parameter]]

        def distance(group: GroupRow) -> tuple[float, ...]:
            gaps = {parameter: _gap(value, self._choices[group].get(parameter)) for parameter, value in wanted.items()}
            missed = sum(gap > 0 for gap in gaps.values())
            in_sizes = sum(gaps[parameter] for parameter in changed), missed, sum(gaps.values())
            in_method = group.metric_code != self.chosen.metric_code, group.protocol != self.chosen.protocol
            return *in_sizes, *in_method, -group.ranked_count

        best = min(self._choices, key=distance)
        found = self._choices[best]
        differences = [
            f"{parameter.removeprefix(AXIS_PREFIX)}: {found.get(parameter) or 'none'}, not {value[:50] or 'none'}"
            for parameter, value in wanted.items()
            if found.get(parameter) != value
        ]
        return best, differences


def sizes_changed(group: GroupRow, asked: QueryDict) -> dict[str, int]:
    typed = {name: asked.get(AXIS_PREFIX + name, "") for name in group.axes}
    sizes = {name: int(text) for name, text in typed.items() if _is_size(text)}
    return {name: size for name, size in sizes.items() if size != group.axes[name]}


def _is_size(text: str) -> bool:
    return text.isdecimal() and len(text) < 20


def _in_order(values: set[str]) -> list[str]:
    """Sizes by their value, since a longer one is larger."""
    return sorted(values, key=lambda value: (len(value), value))


def _gap(wanted: str, found: str | None) -> float:
    """Between sizes, in doublings."""
    if wanted == found:
        return 0
    if found and _is_size(wanted) and _is_size(found):
        return abs(math.log2((int(wanted) + 1) / (int(found) + 1)))
    return 100
