"""The table's shape: its figures, its notes, and how many of its columns were swept."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import takewhile
from pathlib import Path

from sources.kit.attachments import name_key
from sources.kit.files import MAX_RESULTS, SizeBudget, check_result_count
from sources.kit.reader import ReadError
from sources.kit.recognition import FileStart
from sources.kit.sweeps import MAX_AXES
from sources.kit.tables.captions import read_caption
from sources.kit.tables.cells import DECIMAL_MARKS, has_figures, has_one_decimal, is_placeholder, is_whole
from sources.kit.tables.parsing import NotOneTable, parse_sheet
from sources.kit.tables.rows import is_summary
from sources.kit.tables.sheet import Row, Sheet, Values
from sources.kit.tables.units import Metric, Unit, split_time
from sources.readers.triton_csv.layout import check_layout, index_columns, looks_measured, margin_of, refuse_reversed
from sources.readers.triton_csv.names import split_caption

MAX_CELLS = 5 * MAX_RESULTS
_LONGEST_CAPTION = 200
_MOST_NOTES = 100
_FRACTIONAL_SETTING = re.compile(
    r"p|prob|eps|alpha|beta|scale|temperature|(?:\w+_)?(?:ratio|sparsity|density)|dropout\w*"
)


@dataclass(frozen=True)
class Table:
    # A cell such as `15.5 µs` has only its figure here, and its unit in `cell_units`, by column and line.
    sheet: Sheet
    cell_units: Mapping[str, Mapping[int, Unit]]
    # The first columns, where they only number the rows.
    index: tuple[str, ...]
    # The lines that are labelled as a total, an average or the like, with that label.
    summaries: Mapping[int, str]
    # None where the file does not settle its decimal mark.
    numbers: Values[Decimal] | None = None
    # How many of the first columns were swept, the index included. None where the file does not settle it.
    swept: int | None = None

    @property
    def most_swept(self) -> int:
        return min(len(self.sheet.columns) - 1, MAX_AXES)

    @property
    def plain_rows(self) -> list[Row]:
        return [row for row in self.sheet.rows if not row.overflow and row.line not in self.summaries]

    @property
    def notes(self) -> list[str]:
        """The cells above the header, and those that have a row to themselves."""
        notes = [cell for _, cells in self.sheet.titles for cell in cells]
        for row in self.sheet.rows:
            first, *others = row.cells.values()
            if not any(others):
                notes.append(first)
        return [note[:_LONGEST_CAPTION] for note in notes if note][:_MOST_NOTES]


def is_table_of_figures(start: FileStart) -> bool:
    """Of its rows with several cells, at least half have a number after the first."""
    if start.sheet is None:
        return _is_several_tables(start)
    rows = [cells for row in start.sheet.rows if any(cells := list(row.cells.values())[1:])]
    with_figures = sum(map(has_figures, rows))
    return with_figures > 0 and 2 * with_figures >= len(rows) and 4 * with_figures >= len(start.sheet.rows)


def _is_several_tables(start: FileStart) -> bool:
    """Such a table is refused with its line, and not as text of an unknown kind."""
    if start.keys or start.is_json:
        return False
    try:
        parse_sheet("\n".join(start.text.split("\n")[:100]), "")
    except ReadError as error:
        return isinstance(error, NotOneTable)
    return False


def read_table(path: Path) -> Table:
    sheet = parse_sheet(SizeBudget().read(path, separators=",;\t|"), str(path), max_cells=MAX_CELLS)
    if {"kernel_provider", "y_value_50"} <= set(sheet.columns):
        raise ReadError(f"{path}: this is Liger-Kernel's own table, which the source liger reads")
    if not sheet.rows:
        raise ReadError(f"{path}: the table has a header and no rows")
    if max(map(len, sheet.columns)) > _LONGEST_CAPTION:
        raise ReadError(f"{path}: a column's caption has more than {_LONGEST_CAPTION} characters")
    check_result_count(len(sheet.rows) * max(1, len(sheet.columns) - MAX_AXES), path)
    index = index_columns(sheet)
    sheet, cell_units = _without_units(sheet, sheet.columns[len(index) + 1 :])
    check_layout(sheet, index)
    table = Table(sheet, cell_units, index, _summaries(sheet, index))
    try:
        numbers = sheet.numbers(*sheet.columns)
    except ReadError:
        counts = {_swept_count(table, sheet.numbers(*sheet.columns, decimal=mark)) for mark in DECIMAL_MARKS}
        return replace(table, swept=counts.pop() if len(counts) == 1 else None)
    refuse_reversed(sheet, numbers)
    return replace(table, numbers=numbers, swept=_swept_count(table, numbers))


def _without_units(sheet: Sheet, columns: tuple[str, ...]) -> tuple[Sheet, dict[str, dict[int, Unit]]]:
    units: dict[str, dict[int, Unit]] = {column: {} for column in sheet.columns}
    rows = []
    for row in sheet.rows:
        figures = {}
        for column in columns:
            figure, unit = split_time(row.cells[column])
            if unit:
                figures[column], units[column][row.line] = figure, unit
        rows.append(replace(row, cells={**row.cells, **figures}) if figures else row)
    return replace(sheet, rows=tuple(rows)), units


def _summaries(sheet: Sheet, index: tuple[str, ...]) -> dict[int, str]:
    first, found = sheet.columns[len(index)], {}
    # Elsewhere 50% can be a setting, such as a sparsity.
    is_described = {"std", "50%"} <= {row.cells[first] for row in sheet.rows}
    for row in sheet.rows:
        if labels := [text for text in margin_of(row, sheet, index) if not text.isdigit()]:
            found[row.line] = labels[0]
        elif is_summary(row.cells[first], first) or (is_described and row.cells[first].endswith("%")):
            found[row.line] = row.cells[first]
    return found


def _swept_count(table: Table, numbers: Values[Decimal]) -> int | None:
    columns, rows = table.sheet.columns[len(table.index) :], table.plain_rows

    def figures(*of: str) -> list[Decimal]:
        return [figure for column in of for row in rows if (figure := numbers.get(row, column)) is not None]

    def may_be_swept(column: str) -> bool:
        texts = (row.cells[column] for row in rows)
        has_values = not all(is_placeholder(text) or text.lower() == "none" for text in texts)
        is_measured = _names_a_measurement(column) or table.cell_units[column]
        return has_values and not is_measured and all(map(is_whole, figures(column)))

    def is_round_setting(column: str) -> bool:
        """Such as a dropout of 0.1 in every row, before times of 0.015520."""
        own, later = figures(column), figures(*columns[columns.index(column) + 1 :])
        is_rounder = all(is_whole(each * 100) for each in own) and looks_measured(later)
        positive = [each for each in own if each > 0]
        return is_rounder and bool(_FRACTIONAL_SETTING.fullmatch(column) or len(set(positive)) < len(positive))

    labelled = list(takewhile(lambda column: split_caption(column)[1] is not None, reversed(columns[1:])))
    # Triton labels every line alike. A label on the last columns alone says nothing of those before them.
    if labelled and any(map(_may_be_time, labelled)):
        before = columns[1 : -len(labelled)]
        count = 1 + len(list(takewhile(lambda column: not _names_a_measurement(column), before)))
        further = figures(*columns[1:count])
        others_are_times = len(labelled) > 1 or looks_measured(figures(*labelled))
        is_clear = all(map(is_whole, further)) or (others_are_times and not looks_measured(further))
    else:
        count = 1 + len(list(takewhile(may_be_swept, columns[1:-1])))
        further = figures(*columns[1:count])
        # Whole numbers are no measurements only where the measurements beside them have many decimals.
        measured = figures(*(list(filter(_may_be_time, columns[count:])) or labelled))
        are_sizes = len(rows) > 1 and not has_one_decimal(measured)
        is_clear = (are_sizes or not further) and not looks_measured(figures(columns[0]))
        is_clear = is_clear and not is_round_setting(columns[count])
    count += len(table.index)
    return count if is_clear and count <= MAX_AXES else None


def _may_be_time(column: str) -> bool:
    return read_caption(column).metric in (None, Metric.LATENCY)


def _names_a_measurement(column: str) -> bool:
    """S and NS are sizes, and bytes, FLOPs or a ratio can be swept too."""
    caption = read_caption(column)
    if not (unit := caption.unit) or column.lower() in ("s", "ns"):
        return "speedup" in name_key(column)
    is_rate = unit.metric is Metric.BANDWIDTH or unit.name.startswith("tflop") or "/" in unit.name
    return is_rate or unit.metric is Metric.LATENCY or caption.suggested_metric is Metric.MEMORY
