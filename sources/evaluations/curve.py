"""The chart of fast_p against p."""

import math
from itertools import pairwise

from kernelindex.lib.web.charts import Axis, Dot, Plot, Series
from sources.evaluations.scores import THRESHOLDS, Score

_WIDEST = 3


def curve_of(score: Score) -> Plot | None:
    """The exact staircase: it drops at each kernel's speed-up."""
    if not score.speed_ups:
        return None
    tallest = 100 * len(score.speed_ups) / score.compared
    step = next(step for step in (1, 2, 5, 10, 20) if tallest <= 5 * step)
    top = step * math.ceil(tallest / step)

    def percent_faster_than(p: float) -> float:
        return 100 * score.faster_than(p) / score.compared

    stops = sorted({0.0, _WIDEST, *(speed_up for speed_up in score.speed_ups if speed_up < _WIDEST)})
    corners = [(p, percent_faster_than(start)) for start, end in pairwise(stops) for p in (start, end)]
    mark = ", partial" if score.is_partial else ""
    dots = [Dot(p, percent_faster_than(p), f"fast_{p:g}{mark}: {score.fast(p):.1%}") for p in THRESHOLDS]
    halves = [half / 2 for half in range(2 * _WIDEST + 1)]
    return Plot(
        x=Axis.linear("p, the speed-up to beat", _WIDEST, halves, "{:g}×".format),
        y=Axis.linear("share of the problems", top, range(0, top + 1, step), "{}%".format),
        series=[Series("", dots, line=corners)],
        x_rule=1,
    )
