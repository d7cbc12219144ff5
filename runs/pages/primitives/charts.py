"""Throughput under the roofline: along one axis for each maker, and of every shape for whoever leads it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kernelindex.lib.web.charts import Axis, Dot, Look, Plot, Roof, Series, short_number
from kernelindex.lib.web.links import path_to
from runs.display.formatting import format_latency
from runs.display.roofline import format_byte_rate, format_flop_rate, share_in_words
from runs.display.warnings import KINDS
from runs.policy.roofline import Floor, floor_of
from runs.queries.primitives.samples import Timing

_MOST_LINES = 8


class _Point(NamedTuple):
    timing: Timing
    flops: int
    bytes: int
    floor: Floor | None


@dataclass(frozen=True)
class _Measure:
    """What a chart's height stands for."""

    kind: Literal["flops", "bytes", "latency"]

    @property
    def title(self) -> str:
        return {"flops": "TFLOP/s", "bytes": "GB/s", "latency": "latency (lower is better)"}[self.kind]

    def at(self, point: _Point, nanoseconds: float) -> float:
        # A TFLOP/s is 1,000 FLOPs a nanosecond, and a GB/s is one byte.
        if self.kind == "flops":
            return point.flops / nanoseconds / 1000
        return point.bytes / nanoseconds if self.kind == "bytes" else nanoseconds

    def words(self, value: float) -> str:
        if self.kind == "flops":
            return format_flop_rate(value * 1e12)
        return format_byte_rate(value * 1e9) if self.kind == "bytes" else format_latency(value)

    def axis(self, series: Sequence[Series], roofs: Sequence[Roof]) -> Axis:
        values = [dot.y for each in series for dot in each.dots]
        # With room for the roof's name above it.
        values += [1.25 * max(y for _, y in roof.corners) for roof in roofs]
        return Axis.log(self.title, values, format_latency if self.kind == "latency" else short_number)


def sweep_chart(
    timings: Sequence[Timing], axis: str, gpu: str, looks: Mapping[str, Look], marked_size: int | None = None
) -> Plot | None:
    points, measure = _points([each for each in timings if each.case.axes[axis]], gpu)

    def size_of(point: _Point) -> int:
        return point.timing.case.axes[axis]

    if len({size_of(point) for point in points}) < 2:
        return None
    dots = _most_first(_dots(points, measure, size_of))[:_MOST_LINES]
    series = [Series.joined(_name_of_line(maker, timings), line, looks[maker]) for maker, line in sorted(dots)]
    limits = {size_of(point): measure.at(point, point.floor.ns) for point in points if point.floor}
    roofs = [Roof(f"limit: {measure.words(limits[max(limits)])}", sorted(limits.items()))] if limits else []
    sizes = {size_of(point) for point in points}
    rule = marked_size if marked_size in sizes else None
    return Plot(Axis.of_sizes(axis, sizes), measure.axis(series, roofs), series, roofs, x_rule=rule)


def _name_of_line(maker: str, timings: Sequence[Timing]) -> str:
    """Part of the gap between two lines can be in how they were timed."""
    [(usual, _)] = Counter(each.protocol for each in timings).most_common(1)
    is_usual = {each.protocol == usual for each in timings if each.maker == maker}
    if all(is_usual):
        return maker
    return f"{maker} (partly timed another way)" if any(is_usual) else f"{maker} (timed another way)"


def overview_chart(timings: Sequence[Timing], gpu: str, looks: Mapping[str, Look]) -> Plot | None:
    """Against whichever quantity gives all shapes one roof, however many axes vary."""
    points, measure = _points(timings, gpu)
    if measure.kind == "latency" or len(points) < 2:
        return None
    title, x_of = _across(points, measure)
    # Those with few dots are drawn last, on top.
    series = [Series(maker, dots, looks[maker]) for maker, dots in _most_first(_dots(points, measure, x_of))]
    limits = {x_of(point): measure.at(point, point.floor.ns) for point in points if point.floor}
    corners = [min(limits.items()), *_ridge(points), max(limits.items())] if limits else []
    roofs = [Roof(f"limit: {measure.words(corners[-1][1])}", corners)] if corners else []
    return Plot(Axis.log(title, map(x_of, points)), measure.axis(series, roofs), series, roofs)


def _points(timings: Sequence[Timing], gpu: str) -> tuple[list[_Point], _Measure]:
    counted = [
        _Point(each, each.work.total_flops, each.work.bytes, floor_of(each.work, gpu)) for each in timings if each.work
    ]
    if not counted:
        return [_Point(each, 0, 0, None) for each in timings], _Measure("latency")
    bounds = _bounds(counted)
    shows_arithmetic = "compute" in bounds if bounds else all(point.flops for point in counted)
    return counted, _Measure("flops" if shows_arithmetic else "bytes")


def _bounds(points: Sequence[_Point]) -> set[str]:
    return {point.floor.bound for point in points if point.floor}


def _across(points: Sequence[_Point], measure: _Measure) -> tuple[str, Callable[[_Point], float]]:
    if len(_bounds(points)) == 2:
        return "FLOPs per byte moved", lambda point: point.flops / point.bytes
    if measure.kind == "flops":
        return "FLOPs", lambda point: point.flops
    return "bytes moved", lambda point: point.bytes


def _ridge(points: Sequence[_Point]) -> list[tuple[float, float]]:
    """Where the memory's slope meets the arithmetic's ceiling, if there are shapes on both sides."""
    if len(_bounds(points)) < 2:
        return []
    point, floor = next((point, point.floor) for point in points if point.floor)
    flops_per_ns, bytes_per_ns = point.flops / floor.compute_ns, point.bytes / floor.memory_ns
    return [(flops_per_ns / bytes_per_ns, flops_per_ns / 1000)]


def _dots(points: Sequence[_Point], measure: _Measure, x_of: Callable[[_Point], float]) -> dict[str, list[Dot]]:
    dots = defaultdict(list)
    for point in points:
        timing, floor = point.timing, point.floor
        height = measure.at(point, timing.latency_ns)
        words = [f"{timing.maker}: {measure.words(height)}"]
        words += [share_in_words(floor.ns / timing.latency_ns, floor.fits_cache)] if floor else []
        label = " · ".join([*words, timing.case.shape_label, *(KINDS[code].label for code in timing.warnings)])
        is_cached = bool(floor and floor.fits_cache)
        dots[timing.maker].append(Dot(x_of(point), height, label, path_to("run", timing.run_id), is_hollow=is_cached))
    return dots


def _most_first(dots: dict[str, list[Dot]]) -> list[tuple[str, list[Dot]]]:
    return sorted(dots.items(), key=lambda own: (-len(own[1]), own[0]))
