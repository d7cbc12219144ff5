"""The table's shape: which columns were swept, and which hold an implementation's figures."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile
from pathlib import Path

from sources.readers.base import ReadError
from sources.readers.files import MAX_RESULTS, check_result_count
from sources.readers.named_runs import MAX_AXES
from sources.readers.own_files import Allowance
from sources.readers.spreadsheet import DECIMAL_MARKS, Sheet, Values, parse_sheet
from sources.readers.triton_csv.names import split_caption

MAX_CELLS = 5 * MAX_RESULTS
_LONGEST_CAPTION = 200
# What a script writes for an implementation that failed.
_NO_FIGURE = frozenset({"", "-", "nan", "inf", "-inf", "none", "n/a", "na", "#n/a", "oom", "error", "failed"})


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    # None where the file does not settle its decimal mark.
    numbers: Values[Decimal] | None
    # How many of the first columns were swept. None where the file does not settle it.
    swept: int | None

    @property
    def most_swept(self) -> int:
        return min(len(self.sheet.columns) - 1, MAX_AXES)


def read_table(path: Path) -> Table:
    sheet = parse_sheet(Allowance().read(path, separators=",;\t|"), str(path), max_cells=MAX_CELLS)
    if {"kernel_provider", "y_value_50"} <= set(sheet.columns):
        raise ReadError(f"{path}: this is Liger-Kernel's own table, which the source liger reads")
    if not sheet.rows:
        raise ReadError(f"{path}: the table has a header and no rows")
    if max(map(len, sheet.columns)) > _LONGEST_CAPTION:
        raise ReadError(f"{path}: a column's caption has more than {_LONGEST_CAPTION} characters")
    check_result_count(len(sheet.rows) * max(1, len(sheet.columns) - MAX_AXES), path)
    try:
        numbers = sheet.numbers(*sheet.columns)
    except ReadError:
        counts = {_swept_count(sheet, sheet.numbers(*sheet.columns, decimal=mark)) for mark in DECIMAL_MARKS}
        return Table(sheet, None, counts.pop() if len(counts) == 1 else None)
    _refuse_reversed(sheet, numbers)
    return Table(sheet, numbers, _swept_count(sheet, numbers))


def _refuse_reversed(sheet: Sheet, numbers: Values[Decimal]) -> None:
    """With its columns moved, a table's sizes would be published as times."""
    first, last = ([numbers.get(row, sheet.columns[at]) or Decimal(0) for row in sheet.rows] for at in (0, -1))
    if not all(_is_whole(each * 10**4) for each in first) and any(last) and all(map(_is_whole, last)):
        raise ReadError(
            f"{sheet.name}: the first column looks measured and the last looks swept; put the swept columns first"
        )


def _is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def has_one_decimal(figures: list[Decimal]) -> bool:
    return all(_is_whole(figure * 10) for figure in figures)


def _swept_count(sheet: Sheet, numbers: Values[Decimal]) -> int | None:
    columns, rows = sheet.columns, [row for row in sheet.rows if not row.overflow]
    captioned = [split_caption(column)[1] is not None for column in columns[1:]]
    if captioned[-1]:
        count = 1 + len(captioned) - len(list(takewhile(bool, reversed(captioned))))
        return count if count <= MAX_AXES else None

    def figures(*of: str) -> list[Decimal]:
        return [figure for column in of for row in rows if (figure := numbers.get(row, column)) is not None]

    def may_be_swept(column: str) -> bool:
        is_whole = all(map(_is_whole, figures(column)))
        return is_whole and any(row.cells[column].lower() not in _NO_FIGURE for row in rows)

    further = list(takewhile(may_be_swept, columns[1:-1]))
    count = 1 + len(further)
    # Whole numbers are no measurements only where the measurements beside them have many decimals.
    is_clear = not figures(*further) or (len(rows) > 1 and not has_one_decimal(figures(*columns[count:])))
    return count if is_clear and count <= MAX_AXES else None
