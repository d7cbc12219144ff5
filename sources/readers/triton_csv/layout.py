"""Refuses a file that is not one table with its swept columns first, and finds the column that only numbers rows."""

import re
from decimal import Decimal
from itertools import pairwise

from sources.kit.reader import ReadError
from sources.kit.tables.cells import has_figures, is_whole, number_readings
from sources.kit.tables.parsing import second_header_error
from sources.kit.tables.rows import is_summary, second_header
from sources.kit.tables.sheet import LONGEST_VALUE, Row, Sheet, Values

# pandas writes its index under no caption, and calls that column so when it reads the file again.
_UNNAMED = re.compile(r"Unnamed: \d+(?:\.\d+)?")
_COUNTER = re.compile(r"index|idx|level_0|#|no\.?|row|id", re.I)
_IMPLEMENTATIONS = re.compile(r"provider|impl|implementation|backend|library|method|kernel", re.I)


def index_columns(sheet: Sheet) -> tuple[str, ...]:
    """Those of the first columns that only number the rows."""
    found: list[str] = []
    for column, following in pairwise(sheet.columns[:-1]):
        is_counter = _COUNTER.fullmatch(column) and _counts_rows([row.cells[column] for row in sheet.rows])
        if not (_UNNAMED.fullmatch(column) or (is_counter and _holds_sizes_or_names(sheet, following))):
            break
        found.append(column)
    return tuple(found)


def margin_of(row: Row, sheet: Sheet, index: tuple[str, ...]) -> list[str]:
    """What stands before the row's first swept value."""
    start = sheet.header[1].index(sheet.columns[0])
    cells = [text for place, text in row.uncaptioned if place < start] + [row.cells[column] for column in index]
    return list(filter(None, cells))


def check_layout(sheet: Sheet, index: tuple[str, ...]) -> None:
    if row := second_header(sheet):
        raise second_header_error(sheet.name, row.line, sheet.header[0])
    first = sheet.columns[len(index)]
    cause = _two_rows_of_captions(sheet) or _table_beside(sheet, first) or _transposed(sheet, first)
    if cause := cause or _labels_without_caption(sheet, index):
        raise ReadError(f"{sheet.name}, line {sheet.header[0]}: {cause}")


def _two_rows_of_captions(sheet: Sheet) -> str:
    """Under a MultiIndex, pandas names the swept column on a line of its own."""
    captions, top = sheet.header[1], sheet.rows[0]
    cells = [*filter(None, top.cells.values()), *(text for _, text in top.uncaptioned)]
    names_the_index = len(cells) == 1 and not has_figures(cells)
    above = sheet.titles[-1][1] if sheet.titles else ()
    if len(above) == len(captions) and (names_the_index or (above[0] and not captions[0] and len(above) > 2)):
        return "the header takes several rows; join them into one, with captions such as liger_mean"
    return ""


def _table_beside(sheet: Sheet, first: str) -> str:
    """It begins with sizes or names, after times and an empty column."""
    captions, follows_times = sheet.header[1], False
    for before, caption in pairwise(captions[captions.index(first) : -1]):
        if not caption or _UNNAMED.fullmatch(caption) or not any(row.cells[caption] for row in sheet.rows):
            continue
        may_be_swept = _holds_sizes_or_names(sheet, caption)
        follows_gap = not before or _UNNAMED.fullmatch(before)
        if caption == f"{first}.1" or (follows_times and follows_gap and may_be_swept):
            return f"a second table begins at the column {caption!r}; save each table as a file of its own"
        follows_times = follows_times or not may_be_swept
    return ""


def _transposed(sheet: Sheet, first: str) -> str:
    if _IMPLEMENTATIONS.fullmatch(first) and all(map(number_readings, sheet.columns[1:])):
        return "the implementations are in rows and the sizes in columns; transpose the table"
    return ""


def _labels_without_caption(sheet: Sheet, index: tuple[str, ...]) -> str:
    labels = [text for row in sheet.rows for text in margin_of(row, sheet, index)[-1:] if not _is_statistic(text)]
    if labels and not _may_be_an_index(labels, beside_sizes=_holds_sizes_or_names(sheet, sheet.columns[len(index)])):
        shown = labels[0][:LONGEST_VALUE]
        return f"the first column has no caption, and its {shown!r} may say what was measured; name it, or remove it"
    return ""


def refuse_reversed(sheet: Sheet, numbers: Values[Decimal]) -> None:
    """With its columns moved, a table's sizes would be published as times."""
    first, last = ([numbers.get(row, sheet.columns[at]) or Decimal(0) for row in sheet.rows] for at in (0, -1))
    if looks_measured(first) and any(last) and all(map(is_whole, last)):
        raise ReadError(
            f"{sheet.name}: the first column looks measured and the last looks swept; put the swept columns first"
        )


def looks_measured(figures: list[Decimal]) -> bool:
    """0.015520 does, and neither 0.25 nor 1e-5."""
    return any(not is_whole(each * 10**4) and len(each.normalize().as_tuple().digits) > 2 for each in figures)


def _is_statistic(label: str) -> bool:
    """As `describe()` labels its rows."""
    return is_summary(label) or label.endswith("%")


def _counts_rows(labels: list[str]) -> bool:
    numbers = [int(label) for label in labels if re.fullmatch(r"[0-9]{1,9}", label)]
    return bool(numbers) and min(numbers) <= 1 and max(numbers) <= len(labels)


def _may_be_an_index(labels: list[str], *, beside_sizes: bool) -> bool:
    """A frame that was filtered keeps any of its row numbers, but hardly just multiples of 16."""
    if not all(re.fullmatch(r"[0-9]{1,9}", label) for label in labels):
        return False
    # Batch sizes 1 and 2 beside times would pass for row numbers too.
    return "0" in labels or (beside_sizes and any(int(label) % 16 for label in labels))


def _holds_sizes_or_names(sheet: Sheet, column: str) -> bool:
    readings = (number_readings(row.cells[column]) for row in sheet.rows)
    return all(any(map(is_whole, found.values())) for found in readings if found)
