"""Geometry for SVG charts, in percent of the plot, so that they stretch and their text does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

from runs.display.formatting import format_latency
from runs.queries.sweeps import Sweep

_MARGIN = 4


@dataclass(frozen=True)
class LogScale:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> Self:
        low, *_, high = sorted([*values] * 2)
        return cls(low, high) if high > 1.5 * low else cls(low / 1.25, high * 1.25)

    def percent(self, value: float) -> float:
        return round(_MARGIN + (100 - 2 * _MARGIN) * math.log(value / self.low) / math.log(self.high / self.low), 1)

    def ticks(self, most: int = 6) -> list[float]:
        """Round values, as fine as there is room for."""
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        for steps in ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 5), (1, 3), (1,)):
            found = [value for p in powers for step in steps if self.low <= (value := step * 10.0**p) <= self.high]
            if len(found) <= most:
                break
        return found[:: math.ceil(len(found) / most) or 1]


def sweep_chart(sweep: Sweep, chosen: str) -> dict[str, Any]:
    sizes = sorted(sweep.positions.values())
    across = LogScale.around(sizes)
    up = LogScale.around(run.latency_ns or 1 for runs in sweep.series.values() for run in runs)
    lines = []
    for title, runs in sweep.series.items():
        points = [
            (across.percent(sweep.positions[run.group_id]), round(100 - up.percent(run.latency_ns or 1), 1), run)
            for run in runs
        ]
        lines.append({"title": title, "points": points, "segments": [(*a[:2], *b[:2]) for a, b in pairwise(points)]})
    labelled: list[tuple[float, int]] = []
    for size in sizes:
        if not labelled or across.percent(size) - labelled[-1][0] >= 17:
            labelled.append((across.percent(size), size))
    by_size = [{sweep.positions[run.group_id]: run for run in runs} for runs in sweep.series.values()]
    return {
        "sweep": sweep,
        "lines": lines,
        "across": labelled,
        "up": [(round(100 - up.percent(tick), 1), format_latency(tick)) for tick in up.ticks()],
        "chosen": across.percent(sweep.positions[chosen]) if chosen in sweep.positions else None,
        "rows": [(size, [runs.get(size) for runs in by_size]) for size in sizes],
    }
