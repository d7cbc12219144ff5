"""Geometry for SVG charts, in percent of the plot from its top left, so that they stretch and their text does not."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

Point = tuple[float, float]
Tick = tuple[float, str]
_MARGIN = 4
_MOST_TICKS = 6


class Dot(NamedTuple):
    x: float
    y: float
    label: str
    link: str = ""


@dataclass(frozen=True)
class Line:
    corners: list[Point]
    dots: list[Dot]

    @property
    def segments(self) -> Iterable[tuple[Point, Point]]:
        """SVG takes percentages for a single line, but not for a polyline."""
        return pairwise(self.corners)


@dataclass(frozen=True)
class LineChart:
    lines: list[Line]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    # Where a dashed upright line stands.
    rule: float | None


@dataclass(frozen=True)
class LogScale:
    low: float
    high: float

    @classmethod
    def around(cls, values: list[float]) -> Self:
        low, high = min(values), max(values)
        return cls(low, high) if high > 1.5 * low else cls(low / 1.25, high * 1.25)

    def percent(self, value: float) -> float:
        return round(_MARGIN + (100 - 2 * _MARGIN) * math.log(value / self.low) / math.log(self.high / self.low), 1)

    def ticks(self) -> list[float]:
        """Round values, as fine as there is room for."""
        powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        for steps in ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 5), (1, 3), (1,)):
            values = [step * 10.0**power for power in powers for step in steps]
            values = [value for value in values if self.low <= value <= self.high]
            if len(values) <= _MOST_TICKS:
                return values
        return values[:: math.ceil(len(values) / _MOST_TICKS)]
