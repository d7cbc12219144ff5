"""The chart of fast_p against p."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kernelindex.lib.web.charts import Axis, Dot, Look, Plot, Series
from sources.evaluations.fast_p import THRESHOLDS, fast_name, partial_mark

_WIDEST = 3


class Curve(NamedTuple):
    # One without a name is not in the legend.
    name: str
    # Of the correct kernels, one for each problem.
    speed_ups: Sequence[float]
    # How many problems fast_p is a share of.
    problems: int
    # Whether those are fewer than the suite has.
    is_partial: bool = False
    # How much of a problem each speed-up stands for, where a problem has several cases.
    weights: Sequence[float] = ()
    # For a curve that must look the same in several charts. Otherwise the nth has `Look(n)`.
    look: Look | None = None

    def drops(self) -> list[tuple[float, float]]:
        """Each speed-up, with its percentage of the problems."""
        weighted = zip(self.speed_ups, self.weights or [1] * len(self.speed_ups), strict=True)
        return [(speed_up, 100 * weight / self.problems) for speed_up, weight in weighted]


def curve_of(curves: Sequence[Curve], thresholds: Sequence[float] = THRESHOLDS, widest: int = _WIDEST) -> Plot | None:
    """Exact staircases, which drop at each kernel's speed-up. None if no curve has a kernel."""
    tallest = max((_percent_faster_than(0, curve.drops()) for curve in curves if curve.speed_ups), default=0)
    if not tallest:
        return None
    step = next(step for step in (1, 2, 5, 10, 20) if tallest <= 5 * step)
    top = step * math.ceil(tallest / step)
    ticks_per_unit = 5 if widest == 1 else 2
    ticks = [tick / ticks_per_unit for tick in range(ticks_per_unit * widest + 1)]
    return Plot(
        x=Axis.linear("p, the speed-up to beat", widest, ticks, "{:g}×".format),
        y=Axis.linear("share of the problems", top, range(0, top + 1, step), "{}%".format),
        series=[
            _staircase(curve, curve.look or Look(number), thresholds, widest)
            for number, curve in enumerate(curves)
            if curve.problems
        ],
        x_rule=1,
    )


def _percent_faster_than(p: float, drops: Sequence[tuple[float, float]]) -> float:
    # Rounded, or a third taken three times might pass 100.
    return round(math.fsum(percent for speed_up, percent in drops if speed_up > p), 9)


def _staircase(curve: Curve, look: Look, thresholds: Sequence[float], widest: int) -> Series:
    drops = curve.drops()
    height = _percent_faster_than(0, drops)
    corners = [(0.0, height)]
    for speed_up, percent in sorted(drop for drop in drops if drop[0] < widest):
        corners.append((speed_up, height))
        height = max(0, round(height - percent, 9))
        corners.append((speed_up, height))
    corners.append((widest, height))
    whose = f"{curve.name}, " if curve.name else ""
    mark = partial_mark(curve.is_partial)
    heights = {p: _percent_faster_than(p, drops) for p in thresholds}
    dots = [Dot(p, height, f"{whose}{fast_name(p)}{mark}: {height:.1f}%") for p, height in heights.items()]
    return Series(curve.name, dots, look, corners)
