"""Where a plan's time goes, as a stacked bar. Only the steps that were measured exactly are solid."""

from collections import defaultdict
from typing import Literal

from kernelindex.lib.web.charts import Part, PlacedPart, stack
from runs.display.formatting import format_latency
from runs.queries.plans import Plan, PlannedStep

Kind = Literal["measured", "estimated", "missing"]
_MOST_NAMED = 6
_LABELS: dict[Kind, str] = {"measured": "{}, measured", "estimated": "about {}, estimated", "missing": "floor of {}"}


def time_bar(plan: Plan) -> list[PlacedPart]:
    """The longest steps by name, and the others together by kind. One without time or floor is left out."""
    timed = [(each.step.name, *known) for each in plan.steps if (known := _time_of(each))]
    timed.sort(key=lambda step: -step[2])
    others: dict[Kind, list[tuple[str, float]]] = defaultdict(list)
    for name, kind, time in timed[_MOST_NAMED:]:
        others[kind].append((name, time))
    parts = timed[:_MOST_NAMED]
    for kind, steps in others.items():
        name = f"Other steps ({len(steps)})" if len(steps) > 1 else steps[0][0]
        parts.append((name, kind, sum(time for _, time in steps)))
    return stack([Part(name, time, _LABELS[kind].format(format_latency(time)), kind) for name, kind, time in parts])


def _time_of(step: PlannedStep) -> tuple[Kind, float] | None:
    if step.measured_ns:
        return "measured", step.measured_ns
    if step.estimated_ns:
        return "estimated", step.estimated_ns
    return ("missing", step.whole_floor_ns) if step.whole_floor_ns else None
