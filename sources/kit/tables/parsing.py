"""From a CSV file to its rows: finding the delimiter and the header."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from pathlib import Path

from sources.kit.files import read_text
from sources.kit.reader import ReadError
from sources.kit.tables.cells import has_figures, is_placeholder, number_readings
from sources.kit.tables.sheet import LONGEST_VALUE, Row, Sheet
from sources.kit.tables.units import unit_named

MAX_TABLE_CHARACTERS = 32 * 2**20
MAX_COLUMNS = 1000
_DELIMITERS = ",;\t|"
_ROWS_SEARCHED_FOR_HEADER = 50
# East Asian input methods type ASCII in wide forms.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# Parsed after the last line. If it does not come out as a row of its own, a quote was left open.
_END = "\x00"
# What a row of units has under a column that has none.
_NO_UNIT = re.compile(r"[-–#]?|units?:?|elements|elems|count|rows|tokens", re.I)


class NotOneTable(ReadError):
    """The file holds tables, but not just one under one row of distinct captions."""


def read_sheet(path: Path, required: Sequence[str] = ()) -> Sheet:
    return parse_sheet(read_text(path, limit=MAX_TABLE_CHARACTERS), str(path), required)


def parse_sheet(text: str, name: str, required: Sequence[str] = (), *, max_cells: int | None = None) -> Sheet:
    """The header is the first row with the required columns or, without any, the captions above most rows."""
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).replace("\ufeff", "").rstrip("\x1a")
    if "\x00" in text:
        raise ReadError(f"{name}: this is not text; save it as CSV")
    if not text.strip():
        raise ReadError(f"{name}: the file is empty")
    delimiter, header_line, captions = _find_header(text, name, required)
    if len(captions) > MAX_COLUMNS:
        raise ReadError(f"{name}, line {header_line}: has over {MAX_COLUMNS:,} columns")
    top = list(takewhile(lambda row: row[0] <= header_line, _rows(text, name, delimiter)))
    header, units = captions, []
    if not required and len(top) > 1 and _are_units(captions, top[-2][1]):
        (header_line, header), units = top[-2], captions
    elif not required:
        below = next((cells for line, cells in _rows(text, name, delimiter) if line > header_line), [])
        units = below if _are_units(below, header) else []
    captions = _with_units(header, units)
    places = _places(captions, required, f"{name}, line {header_line}")
    uncaptioned = [place for place, caption in enumerate(captions) if not caption]
    repeats = [[cell.casefold() for cell in cells] for cells in (header, units)]
    wanted = set(map(_caption_key, required))
    titles = tuple((line, tuple(cells)) for line, cells in top if line < header_line)
    rows: list[Row] = []
    for line, cells in _rows(text, name, delimiter):
        if line <= header_line:
            continue
        # Files that were joined end to end repeat the header.
        if [cell.casefold() for cell in cells] in repeats:
            if not required and titles and rows and _is_another_title(rows[-1], titles):
                raise NotOneTable(
                    f"{name}, line {rows[-1].line}: a second table begins here, under another title; "
                    "save each table as a file of its own"
                )
            continue
        if wanted and len(wanted & set(map(_caption_key, cells))) > max(1, len(wanted) // 2):
            if list(map(_caption_key, cells)) == list(map(_caption_key, header)):
                continue
            raise second_header_error(name, line, header_line)
        if max_cells is not None and len(rows) >= max_cells // len(captions):
            raise ReadError(f"{name}: the table has more than {max_cells:,} cells, which is the limit")
        by_column = {column: cells[place] if place < len(cells) else "" for column, place in places.items()}
        strays = tuple((place, cells[place]) for place in uncaptioned if place < len(cells) and cells[place])
        rows.append(Row(line, by_column, overflow=max(0, len(cells) - len(captions)), uncaptioned=strays))
    return Sheet(name, delimiter, tuple(places), tuple(rows), (header_line, tuple(captions)), titles)


def second_header_error(name: str, line: int, first_line: int) -> NotOneTable:
    return NotOneTable(
        f"{name}, line {line}: this is a second header, which differs from that of line {first_line}; "
        "save each table as a file of its own, under one row of captions"
    )


def _is_another_title(row: Row, titles: Sequence[tuple[int, tuple[str, ...]]]) -> bool:
    text, *others = row.cells.values()
    return not (any(others) or number_readings(text) or any(text == cells[0] for _, cells in titles))


def _places(captions: list[str], required: Sequence[str], where: str) -> dict[str, int]:
    spellings = {_caption_key(column): column for column in required}
    places: dict[str, int] = {}
    for place, caption in enumerate(captions):
        column = spellings.get(_caption_key(caption), caption)
        if column and places.setdefault(column, place) != place:
            raise NotOneTable(
                f"{where}: two columns are called {column[:LONGEST_VALUE]!r}; "
                "a file takes one table, under one row of captions that differ"
            )
    return places


def _are_units(cells: list[str], above: list[str]) -> bool:
    """Such as `,ms,ms` under `N,Liger,HF`. But `size,ms` under a title of two cells is a header."""
    units = [cell.strip("()[]") for cell in cells[1:] if not _NO_UNIT.fullmatch(cell.strip("()[]"))]
    is_all_units = len(cells) > 1 and all(unit == "x" or unit_named(unit) for unit in units)
    if not is_all_units or len(cells) > len(above) or not all(above[place] for place in range(1, len(cells))):
        return False
    return bool(_NO_UNIT.fullmatch(cells[0].strip("()[]"))) or (len(units) > 1 and not number_readings(cells[0]))


def _with_units(captions: list[str], units: list[str]) -> list[str]:
    """`Liger` above `ms` is `Liger (ms)`."""
    joined = captions[:1]
    for caption, cell in zip_longest(captions[1:], units[1:], fillvalue=""):
        unit = cell.strip("()[]")
        joined.append(caption if _NO_UNIT.fullmatch(unit) else f"{caption} ({unit})")
    return joined


def _rows(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its first line, trimmed and without its empty cells at the end."""
    reader = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            if raw == [_END]:
                return
            if raw and raw[-1].endswith(_END):
                raise ReadError(f"{name}, line {line}: a quote is never closed; is the file truncated?")
            cells = [cell.translate(_FULL_WIDTH).strip().strip("\u200b") for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ReadError(f"{name}, line {line}: {error}; is a quote left open?") from None


def _caption_key(caption: str) -> str:
    return re.sub(r"[\W_]+", "", caption.casefold())


def _find_header(text: str, name: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    wanted = {_caption_key(column): column for column in required}
    candidates: list[tuple[int, str, int, list[str]]] = []
    faults = []
    for delimiter in _DELIMITERS:
        top: list[tuple[int, list[str]]] = []
        try:
            top += islice(_rows(text, name, delimiter), _ROWS_SEARCHED_FOR_HEADER)
        except ReadError as fault:
            faults.append(fault)
        rows = [cells for _, cells in top]
        scores = [len(wanted.keys() & map(_caption_key, cells)) for cells in rows] if wanted else _header_scores(rows)
        candidates += [(score, delimiter, line, cells) for score, (line, cells) in zip(scores, top, strict=True)]
    if not candidates:
        raise faults[0] if faults else ReadError(f"{name}: the file is empty")
    score, delimiter, line, cells = max(candidates, key=lambda candidate: candidate[0])
    if not score:
        expected = f"it should name the columns {', '.join(required)}" if required else "it needs two or more columns"
        raise ReadError(f"{name}: found no header in its first {_ROWS_SEARCHED_FOR_HEADER} rows; {expected}")
    if missing := [column for key, column in wanted.items() if key not in set(map(_caption_key, cells))]:
        raise ReadError(f"{name}, line {line}: the header lacks {', '.join(missing)}")
    return delimiter, line, cells


def _header_scores(rows: list[list[str]]) -> list[int]:
    """For each row, how well the rows below fit under it. Zero if it cannot be a header."""
    with_figures = [len(cells) > 1 and has_figures(cells) for cells in rows]
    is_data = with_figures if any(with_figures) else [len(cells) > 1 for cells in rows]
    scores = [0] * len(rows)
    for index, captions in enumerate(rows):
        # A later caption may be a number, but a row that starts with one is data, as is all below it.
        if len(captions) > 1 and number_readings(captions[0]):
            break
        if index and len(captions) == len(rows[index - 1]) and _are_measured(captions[1:]):
            break
        is_failed_row = index and len(captions) <= len(rows[index - 1]) and is_placeholder(captions[-1])
        if sum(map(bool, captions)) > 1 and not is_failed_row:
            fits = [is_data[below] and len(rows[below]) <= len(captions) for below in range(index + 1, len(rows))]
            scores[index] = max(1, 2 + fits.count(True) - fits.count(False))
            # Above mostly failed rows, this keeps the header ahead of a title.
            if any(fits):
                scores[index] += 1
    return scores


def _are_measured(cells: list[str]) -> bool:
    """Fractions, but not the lone 12.4 of a note such as `CUDA,12.4`."""
    fractions = [cell for cell in cells if re.fullmatch(r"\d+[.,]\d+", cell)]
    return len(fractions) == len(cells) > 1 or any(re.search(r"[.,]\d{4}", cell) for cell in fractions)
