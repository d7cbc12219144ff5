"""Shapes that differ in one axis alone, for a chart along that axis."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from runs.catalog_facts import until_next_write
from runs.queries.fastest_known import Selection
from runs.queries.primitives.narrowing import Shapes
from runs.search.index.shape_tree import ShapeTree, Sizes
from runs.vocabulary.primitives import AXIS_DEFAULTS, Primitive

_FEWEST_ON_A_GOOD_LINE = 3
# Among more shapes than this, only the lines through a few of them are compared.
_MOST_COMPARED = 600
_CROSSINGS = 4
# The place of the axis that varies, and the sizes of the others.
_Line = tuple[int, Sizes]


@dataclass(frozen=True)
class Sweep:
    axis: str
    fixed: dict[str, int]


@until_next_write
def sweep_of(selection: Selection) -> Sweep | None:
    shapes = Shapes.of(selection)
    return sweep_among(shapes.primitive, shapes.tree)


def sweep_among(primitive: Primitive, shapes: ShapeTree) -> Sweep | None:
    if len(shapes) <= _MOST_COMPARED:
        return longest_sweep(primitive, [sizes for sizes, _ in shapes])
    crossing = {each for sizes, _ in shapes.sample(_CROSSINGS) for each in neighbours_of(sizes, shapes)}
    return longest_sweep(primitive, crossing)


def neighbours_of(sizes: Sizes, shapes: ShapeTree) -> set[Sizes]:
    """The shapes that differ from this one in one axis at most."""
    lines = (shapes.with_sizes([*sizes[:place], None, *sizes[place + 1 :]]) for place in range(len(sizes)))
    return {each for line in lines for each, _ in line}


def longest_sweep(primitive: Primitive, shapes: Collection[Sizes], through: Sizes | None = None) -> Sweep | None:
    """Along the primitive's size axis, if a few shapes lie that way."""
    lengths = _lines_along(primitive.axes.index(primitive.size_axis), shapes, through)
    if max(lengths.values(), default=0) < _FEWEST_ON_A_GOOD_LINE:
        for place in range(len(primitive.axes)):
            lengths |= _lines_along(place, shapes, through)

    def merit(line: _Line) -> tuple[object, ...]:
        sweep = _as_sweep(primitive, line)
        # A window or a split over GPUs is the less usual case.
        unusual = sum(size != AXIS_DEFAULTS.get(name, size) for name, size in sweep.fixed.items())
        return lengths[line] >= _FEWEST_ON_A_GOOD_LINE, -unusual, lengths[line], sweep.axis, line

    return _as_sweep(primitive, max(lengths, key=merit)) if lengths else None


def _lines_along(place: int, shapes: Collection[Sizes], through: Sizes | None) -> dict[_Line, int]:
    """The length of each that has two shapes or more. A logarithmic axis has no place for a window of 0."""
    lengths = Counter(sizes[:place] + sizes[place + 1 :] for sizes in shapes if sizes[place])
    if through:
        others = through[:place] + through[place + 1 :]
        lengths = Counter({others: lengths[others] if through[place] else 0})
    return {(place, others): length for others, length in lengths.items() if length > 1}


def _as_sweep(primitive: Primitive, line: _Line) -> Sweep:
    place, others = line
    axis = primitive.axes[place]
    return Sweep(axis, dict(zip((name for name in primitive.axes if name != axis), others, strict=True)))
