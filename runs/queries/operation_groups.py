"""An operation's comparison groups, as the choices of GPU, pass and workload that lead to them."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runs.display.formatting import in_display_order
from runs.models import Operation


class Case(NamedTuple):
    key: str
    device: str
    gpu: str
    environment: str
    protocol: str
    statistic: str
    revision: str
    variant: str
    workload: str
    label: str
    sort_key: str
    axes_json: str
    swept_axis: str
    dtypes: str
    ranked: int
    listed: int

    @property
    def axes(self) -> dict[str, int]:
        return dict(json.loads(self.axes_json))

    @property
    def pass_name(self) -> str:
        return self.variant.partition(",")[0]


_COLUMNS = (
    *("key", "environment__device", "environment__gpu", "environment", "protocol", "statistic", "workload__revision"),
    *("workload__revision__variant", "workload", "workload__label", "workload__sort_key", "workload__axes_json"),
    *("workload__swept_axis", "workload__dtypes", "ranked_count", "listed_count"),
)


@dataclass
class Cases:
    # Also those whose runs have all been superseded or retracted.
    every: list[Case]

    @classmethod
    def of(cls, operation: Operation) -> "Cases":
        rows = map(Case._make, operation.groups.values_list(*_COLUMNS))
        return cls(sorted(rows, key=lambda case: (case.gpu, case.sort_key, case.key)))

    @cached_property
    def listed(self) -> list[Case]:
        return [case for case in self.every if case.listed]

    def choose(self, **wanted: str | None) -> Case | None:
        """The case with these fields that has the most to show: a forward pass, and the most ranked runs."""
        given = {name: value for name, value in wanted.items() if value}
        pool = self.every if "key" in given else self.listed
        fitting = [case for case in pool if all(getattr(case, name) == value for name, value in given.items())]
        return min(fitting, key=lambda case: (not case.ranked, "backward" in case.variant, -case.ranked), default=None)

    def nearest(self, case: Case, field: str, value: str) -> Case:
        """Where changing one choice leads, with as many of the others kept as can be."""

        def kept(other: Case) -> tuple[bool, ...]:
            names = ("device", "pass_name", "axes_json", "dtypes", "variant", "protocol")
            return (*(getattr(other, name) == getattr(case, name) for name in names), other.ranked > 0)

        return max((other for other in self.listed if getattr(other, field) == value), key=kept)

    def beside(self, case: Case) -> list[Case]:
        """The workloads, and hosts, of the same GPU and pass."""
        return [each for each in self.listed if (each.device, each.pass_name) == (case.device, case.pass_name)]


def short_labels(cases: list[Case]) -> dict[str, str]:
    """By key: only what tells these cases apart, since twelve constant axes hide the one that changes."""
    parts = {case.key: [*case.variant.split(", ")[1:], *_axis_parts(case), case.dtypes] for case in cases}
    counts = Counter(part for own in parts.values() for part in set(own))
    short = {key: " · ".join(part for part in own if part and counts[part] < len(cases)) for key, own in parts.items()}
    uses = Counter(short.values())
    return {
        case.key: short[case.key] if short[case.key] and uses[short[case.key]] == 1 else case.label for case in cases
    }


def _axis_parts(case: Case) -> list[str]:
    axes = case.axes
    return [f"{name} = {axes[name]}" for name in in_display_order(axes)]
