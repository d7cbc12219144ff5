"""The parts of every chart, which templates/kernelindex/charts.jinja draws as SVG.

Callers give figures in their own units. Places are in percent, so that a chart stretches and its text does not.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

Point = tuple[float, float]
Label = Callable[[float], str]

# The tones t0 to t7 of site.css.
TONES = 8
# A circle, a square, a triangle, a diamond and a triangle on its point, each around 0,0.
_MARKS = (
    "M-3.6 0a3.6 3.6 0 1 0 7.2 0 3.6 3.6 0 1 0-7.2 0",
    "M-3.2-3.2h6.4v6.4h-6.4z",
    "M0-4.6 4.4 3.2h-8.8z",
    "M0-4.6 4.6 0 0 4.6-4.6 0z",
    "M0 4.6 4.4-3.2h-8.8z",
)
# For a look whose mark has a meaning.
SMALL_CIRCLE = "M-2.7 0a2.7 2.7 0 1 0 5.4 0 2.7 2.7 0 1 0-5.4 0"
LARGE_DIAMOND = "M0-6 6 0 0 6-6 0z"
LARGE_SQUARE = "M-4.4-4.4h8.8v8.8h-8.8z"
CROSS = "M0-2 3-5 5-3 2 0 5 3 3 5 0 2-3 5-5 3-2 0-5-3-3-5z"
# In percent of an axis: the room left at each end of one that is not from zero, and what a label needs on a phone.
_MARGIN = 4
_ROOM_FOR_A_LABEL = 17
_ROOM_FOR_A_FLAG = 34
# Past this, a flag's words end at its line, to stay within the chart.
_RIGHT_EDGE = 90
_MOST_TICKS = 6
# The least share of a stacked bar, in percent, that has room for its part's number.
_ROOM_FOR_A_NUMBER = 4


def short_number(value: float) -> str:
    """0.5, 20, 1,000, 30k, 2M."""
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= max(size, 10_000):
            return f"{value / size:.3g}{suffix}"
    return f"{value:,.4g}"


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    is_log: bool
    # Values, each with its label.
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def log(cls, title: str, values: Iterable[float], label: Label = short_number) -> Self:
        """With room for all `values`, which must be above zero, and round ticks."""
        values = list(values)
        low, high = min(values), max(values)
        if high <= 1.5 * low:
            low, high = low / 1.25, high * 1.25
        return cls(title, low, high, True, [(tick, label(tick)) for tick in _round_ticks(low, high)])

    @classmethod
    def of_sizes(cls, title: str, sizes: Iterable[int]) -> Self:
        """Logarithmic, with ticks at as many of the sizes themselves as fit."""
        sizes = sorted(set(sizes))
        axis = cls.log(title, sizes)
        ticks = [sizes[0]]
        for size in sizes[1:]:
            if axis.percent(size) - axis.percent(ticks[-1]) >= _ROOM_FOR_A_LABEL:
                ticks.append(size)
        return replace(axis, ticks=[(size, f"{size:,}" if size < 10**6 else short_number(size)) for size in ticks])

    @classmethod
    def linear(cls, title: str, high: float, ticks: Iterable[float], label: Label = short_number) -> Self:
        """From zero."""
        return cls(title, 0, high, False, [(tick, label(tick)) for tick in ticks])

    @classmethod
    def around(cls, title: str, values: Sequence[float], least_span: float, label: Label = short_number) -> Self:
        """Linear, and only as long as these `values` need, which are above zero. `least_span` is a share of them."""
        middle = (min(values) + max(values)) / 2
        reach = max(1.25 * (max(values) - middle), least_span * middle / 2)
        low, high = max(0, middle - reach), middle + reach
        power = 10.0 ** math.floor(math.log10((high - low) / 4))
        step = next(factor * power for factor in (1, 2, 5, 10) if high - low <= 5.25 * factor * power)
        # A label at the very bottom would touch those of the other axis.
        lowest = low + (high - low) * _MARGIN / 100
        ticks = [count * step for count in range(math.ceil(lowest / step), math.floor(high / step) + 1)]
        return cls(title, low, high, False, [(tick, label(tick)) for tick in ticks])

    @classmethod
    def of_items(cls, title: str, labels: Mapping[int, str], ticks: int) -> Self:
        """For things that are numbered in a row. The first and the last are among the `ticks` that are labelled."""
        first, last = min(labels), max(labels)
        margin = (last - first or 1) * _MARGIN / 100
        labelled = sorted({round(first + (last - first) * tick / (ticks - 1)) for tick in range(ticks)})
        return cls(title, first - margin, last + margin, False, [(number, labels[number]) for number in labelled])

    def percent(self, value: float) -> float:
        if not self.is_log:
            return round(100 * (value - self.low) / (self.high - self.low), 2)
        return round(_MARGIN + (100 - 2 * _MARGIN) * math.log(value / self.low) / math.log(self.high / self.low), 1)

    def percent_from_top(self, value: float) -> float:
        return round(100 - self.percent(value), 2)

    def placed(self, series: "Series") -> list["Dot"]:
        """The dots of a strip, in percent."""
        return [Dot(self.percent(dot.x), *dot[1:]) for dot in series.dots]


def _round_ticks(low: float, high: float) -> list[float]:
    """As fine as there is room for."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 5), (1, 3), (1,)):
        values = [step * 10.0**power for power in powers for step in steps]
        values = [value for value in values if low <= value <= high]
        if len(values) <= _MOST_TICKS:
            return values
    return values[:: math.ceil(len(values) / _MOST_TICKS)]


class Look(NamedTuple):
    """A colour, a mark and a dash. Two looks of one colour differ in their marks, up to 40 looks."""

    number: int
    # In place of the mark that goes with its number.
    own_mark: str = ""

    @property
    def tone(self) -> str:
        return f"t{self.number % TONES}"

    @property
    def mark(self) -> str:
        return self.own_mark or _MARKS[self.number % len(_MARKS)]


class Dot(NamedTuple):
    x: float
    y: float
    # Shown under the pointer.
    label: str
    link: str = ""
    # For a figure that is unlike the others of its series. Say how, under the chart.
    is_hollow: bool = False


def scattered(index: int) -> int:
    """A y for the dots of a strip, spread over its height so that equal figures do not hide each other."""
    return 20 + (30 + 23 * index) % 61


@dataclass(frozen=True)
class Series:
    # A series without a name is not in the legend.
    name: str
    dots: Sequence[Dot]
    look: Look = Look(0)  # noqa: RUF009
    # The corners of its line, or none for dots alone.
    line: Sequence[Point] = ()

    @classmethod
    def joined(cls, name: str, dots: Iterable[Dot], look: Look) -> Self:
        """With a line through the dots, from left to right."""
        dots = sorted(dots)
        return cls(name, dots, look, [(dot.x, dot.y) for dot in dots])


class Roof(NamedTuple):
    """A limit. Its name is printed above the last corner, so leave room for that corner on both axes."""

    name: str
    corners: Sequence[Point]


class Flag(NamedTuple):
    """An upright line, with a few words above it."""

    x: float
    text: str


class PlacedFlag(NamedTuple):
    # In percent.
    x: float
    # Empty where even a wide chart has no room.
    text: str
    fits_narrow: bool

    @property
    def anchor(self) -> str:
        return "end" if self.x > _RIGHT_EDGE else "middle"


def _with_room(flags: list[Flag], room: float) -> list[Flag]:
    """They are in percent, from right to left, and the one to the right keeps its words."""
    kept, limit = [], math.inf
    for flag in flags:
        if flag.x <= limit:
            kept.append(flag)
            limit = flag.x - (1.5 * room if flag.x > _RIGHT_EDGE else room)
    return kept


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series] = ()
    roofs: Sequence[Roof] = ()
    # Dashed lines: upright at this x, and level at this y.
    x_rule: float | None = None
    y_rule: float | None = None
    # The lowest and highest y of a shaded band.
    band: tuple[float, float] | None = None
    # Small dots without labels or links, which weigh far less than a series.
    specks: Sequence[Point] = ()
    flags: Sequence[Flag] = ()

    @property
    def placed_flags(self) -> list[PlacedFlag]:
        flags = [Flag(self.x.percent(flag.x), flag.text) for flag in sorted(self.flags, reverse=True)]
        on_wide = _with_room(flags, _ROOM_FOR_A_FLAG / 4)
        on_narrow = _with_room(on_wide, _ROOM_FOR_A_FLAG)
        return [PlacedFlag(flag.x, flag.text if flag in on_wide else "", flag in on_narrow) for flag in flags]

    def place(self, x: float, y: float) -> Point:
        return self.x.percent(x), self.y.percent_from_top(y)

    def placed(self, series: Series) -> list[Dot]:
        """Its dots, in percent."""
        return [Dot(self.x.percent(dot.x), self.y.percent_from_top(dot.y), *dot[2:]) for dot in series.dots]

    def line_through(self, corners: Iterable[Point]) -> str:
        """An SVG path in a box of 100 by 100."""
        return "M" + " ".join("{:g},{:g}".format(*self.place(*corner)) for corner in corners)

    @property
    def path_of_specks(self) -> str:
        return "".join(self.line_through([speck]) + "h0" for speck in self.specks)


class Part(NamedTuple):
    """Of a stacked bar."""

    name: str
    amount: float
    # The amount in words, such as "1.2 ms".
    label: str
    # Solid, striped or an outline.
    kind: Literal["measured", "estimated", "missing"] = "measured"
    link: str = ""


class PlacedPart(NamedTuple):
    part: Part
    number: int
    look: Look
    start: float
    width: float

    @property
    def has_room_for_number(self) -> bool:
        return self.width >= _ROOM_FOR_A_NUMBER


def stack(parts: Sequence[Part]) -> list[PlacedPart]:
    """End to end over 100 percent, numbered from 1."""
    total = sum(part.amount for part in parts) or 1
    placed, start = [], 0.0
    for index, part in enumerate(parts):
        width = 100 * part.amount / total
        placed.append(PlacedPart(part, index + 1, Look(index), round(start, 2), round(width, 2)))
        start += width
    return placed


class Bar(NamedTuple):
    """In a table's cell. Lengths are in percent of the cell."""

    length: float
    # The ends of a whisker.
    range: tuple[float, float] | None = None
    # Whether the whisker goes on beyond the cell.
    is_cut: bool = False
