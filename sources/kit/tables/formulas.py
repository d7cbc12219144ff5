"""Finds the columns and rows that were worked out from others, whatever they are called and in whichever language."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice, permutations

from sources.kit.tables.cells import has_one_decimal, is_whole

# A column's figures by their line.
Cells = Mapping[int, Decimal]
Formula = Callable[..., Decimal]

_MOST_COLUMNS_COMPARED = 16
_ROWS_COMPARED = 20
_FORMULAS: dict[str, Formula] = {
    "{} times {}": lambda one, other: one * other,
    "{} plus {}": lambda one, other: one + other,
    "{} minus {}": lambda one, other: one - other,
    "the mean of {} and {}": lambda one, other: (one + other) / 2,
    "the geometric mean of {} and {}": lambda one, other: abs(one * other).sqrt(),
    "{} as a percentage of {}": lambda one, other: 100 * one / other,
    "the share that {} saves of {}": lambda one, other: 1 - one / other,
    "the percentage that {} saves of {}": lambda one, other: 100 * (1 - one / other),
    "the percentage by which {} exceeds {}": lambda one, other: 100 * (one / other - 1),
}


def worked_out_columns(columns: Mapping[str, Cells], sizes: Cells) -> dict[str, str]:
    """By caption: how the column follows from those before it. `sizes` are the first swept values."""
    found, compared = {}, list(columns.items())[:_MOST_COLUMNS_COMPARED]
    for place, (caption, cells) in enumerate(compared):
        if how := next(_ways_to(cells, dict(compared[:place]), sizes), None):
            found[caption] = how
    return found


def _ways_to(cells: Cells, earlier: Mapping[str, Cells], sizes: Cells) -> Iterator[str]:
    for one, other in permutations(earlier, 2):
        rows = _rows_of(cells, earlier[one], earlier[other])
        if _is_quotient(rows):
            yield f"equals {one!r} divided by {other!r}"
        for text, formula in _FORMULAS.items():
            if _follows(rows, formula):
                yield f"equals {text.format(repr(one), repr(other))}"
    for caption, times in earlier.items():
        rows = _rows_of(cells, times)
        if _follows(rows, lambda time: time * 1000):
            yield f"is {caption!r} in a smaller unit"
        if _follows(rows, lambda time: time / 1000):
            yield f"is {caption!r} in a larger unit"
        if _is_rate(_rows_of(cells, times, sizes)):
            yield f"is the size divided by {caption!r}, as a rate is"


def _rows_of(first: Cells, *others: Cells) -> list[list[Decimal]]:
    rows = ([cells.get(line, Decimal(0)) for cells in (first, *others)] for line in islice(first, _ROWS_COMPARED))
    return list(filter(all, rows))


def _is_quotient(rows: Sequence[Sequence[Decimal]]) -> bool:
    """People round a speed-up to two decimals."""
    for figure, above, below in rows:
        rounding = Decimal("0.005") if is_whole(figure * 100) else 0
        if abs(figure - above / below) > rounding + abs(figure) / 1000:
            return False
    # Round figures, such as 1, 2 and 2, agree by chance.
    return not has_one_decimal(figure for figure, *_ in rows)


def _is_rate(rows: Sequence[Sequence[Decimal]]) -> bool:
    """The work of a row goes with its size, or with the cube of it for a product of square matrices."""
    figures = {figure for figure, *_ in rows}
    # A column that never changes would agree wherever the time goes with the work.
    if len(figures) < 2 or not has_many_digits(figures):
        return False
    for power in (1, 3):
        factors = [figure * time / size**power for figure, time, size in rows]
        if all(_is_close(factor, factors[0]) for factor in factors):
            return True
    return False


def sums_up(last: Sequence[Decimal | None], columns: Sequence[Collection[Decimal]]) -> bool:
    """Whether a row's figures are all the sums, or all the means, of the columns above them."""
    pairs = [(figure, above) for figure, above in zip(last, columns, strict=True) if figure and len(above) > 1]
    if len(pairs) < len(last):
        return False
    is_mean = all(_is_close(figure * len(above), sum(above, Decimal(0))) for figure, above in pairs)
    # Sizes 1, 2 and 3 with times in proportion are no sum.
    return is_mean or all(len(above) > 2 and _is_close(figure, sum(above, Decimal(0))) for figure, above in pairs)


def _follows(rows: Sequence[Sequence[Decimal]], formula: Formula) -> bool:
    """Whether the first figure follows from the others: in several rows, and in too many digits for chance."""
    is_close = len(rows) > 1 and all(_is_close(figure, formula(*operands)) for figure, *operands in rows)
    return is_close and has_many_digits([figure for figure, *_ in rows])


def has_many_digits(figures: Collection[Decimal | None]) -> bool:
    return any(figure and len(figure.normalize().as_tuple().digits) > 3 for figure in figures)


def _is_close(figure: Decimal, exact: Decimal) -> bool:
    return abs(figure - exact) <= abs(exact) / 10**4
