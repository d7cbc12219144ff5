"""fast_p against p, in percent of the plot, so that it stretches and its text does not."""

import math
from itertools import pairwise
from typing import Any

from sources.evaluations.scores import THRESHOLDS, Score

_WIDEST = 3


def curve_of(score: Score) -> dict[str, Any] | None:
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
    return {
        "segments": [(*start, *end) for start, end in pairwise(corners)],
        "marks": [(*point(p, score.faster_than(p)), f"fast_{p:g}: {score.fast(p):.1%}") for p in THRESHOLDS],
        "across": [(point(half / 2, 0)[0], f"{half / 2:g}×") for half in range(2 * _WIDEST + 1)],
        "up": [(round(100 - 100 * share / top, 2), f"{share}%") for share in range(0, top + 1, step)],
        "even": point(1, 0)[0],
    }
