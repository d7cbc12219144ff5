"""The chart of fast_p against p."""

import math
from itertools import pairwise

from kernelindex.lib.web.charts import Dot, Line, LineChart
from sources.evaluations.scores import THRESHOLDS, Score

_WIDEST = 3


def curve_of(score: Score) -> LineChart | None:
    """The exact staircase: it drops at each kernel's speed-up."""
    if not score.speed_ups:
        return None
    tallest = 100 * len(score.speed_ups) / score.compared
    step = next(step for step in (1, 2, 5, 10, 20) if tallest <= 5 * step)
    top = step * math.ceil(tallest / step)

    def point(p: float, count: int) -> tuple[float, float]:
        return round(100 * p / _WIDEST, 2), round(100 - 100 * (100 * count / score.compared) / top, 2)

    stops = sorted({0.0, _WIDEST, *(speed_up for speed_up in score.speed_ups if speed_up < _WIDEST)})
    corners = [point(p, score.faster_than(start)) for start, end in pairwise(stops) for p in (start, end)]
    mark = ", partial" if score.is_partial else ""
    dots = [Dot(*point(p, score.faster_than(p)), label=f"fast_{p:g}{mark}: {score.fast(p):.1%}") for p in THRESHOLDS]
    return LineChart(
        lines=[Line(corners, dots)],
        x_ticks=[(point(half / 2, 0)[0], f"{half / 2:g}×") for half in range(2 * _WIDEST + 1)],
        y_ticks=[(round(100 - 100 * share / top, 2), f"{share}%") for share in range(0, top + 1, step)],
        rule=point(1, 0)[0],
    )
