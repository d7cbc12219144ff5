"""A table's rows, and what their cells mean. Where a spelling has two meanings, the file must settle which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Generic, TypeVar

from sources.kit.reader import BadResult, ReadError
from sources.kit.tables.cells import DECIMAL_MARKS, Moment, date_readings, number_readings

LONGEST_VALUE = 64

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]
    # Cells to the right of the last column: the row's cells are probably not where they belong.
    overflow: int = 0
    # The cells that have no caption above them and are not empty, each after its place, which counts from 0.
    uncaptioned: tuple[tuple[int, str], ...] = ()

    def text(self, column: str) -> str:
        if self.overflow:
            raise BadResult(f"the row has {self.overflow} more cells than the header; is a separator left unquoted?")
        if not self.cells[column]:
            raise BadResult(f"{column} is empty")
        return self.cells[column]


@dataclass(frozen=True)
class Values(Generic[T]):
    """What the cells of some columns mean, by their text."""

    kind: str
    meanings: Mapping[str, T]

    def get(self, row: Row, column: str) -> T | None:
        return self.meanings.get(row.cells[column])

    def of(self, row: Row, column: str) -> T:
        text = row.text(column)
        if text not in self.meanings:
            raise BadResult(f"{column} is {text[:LONGEST_VALUE]!r}, which is no {self.kind}")
        return self.meanings[text]


@dataclass(frozen=True)
class Sheet:
    name: str
    delimiter: str
    # In the file's order. A required column has the caller's spelling, any other the file's.
    columns: tuple[str, ...]
    rows: tuple[Row, ...]
    # The header's cells, with the empty ones, and the rows above it. Each comes after its line.
    header: tuple[int, tuple[str, ...]] = (1, ())
    titles: tuple[tuple[int, tuple[str, ...]], ...] = ()

    def numbers(self, *columns: str, decimal: str | None = None, remedy: str = "") -> Values[Decimal]:
        """Give all numeric columns at once, so that one can settle the decimal mark for another."""
        readings = {text: number_readings(text) for text in self._texts(columns)}
        # Where the comma separates cells, nobody groups thousands with points.
        if not decimal and self.delimiter == "," and not any(set(found) == {"comma"} for found in readings.values()):
            readings = {
                text: {"point": found["point"]} if "." in text and found else found for text, found in readings.items()
            }
        if not decimal:
            self._refuse_regrouped(columns, readings)
        remedy = remedy or "save the numbers without thousands separators, and with more than three decimals"
        return Values("number", self._settle(columns, readings, decimal, remedy))

    def dates(self, *columns: str, order: str | None = None, remedy: str = "") -> Values[Moment]:
        readings = date_readings(self._texts(columns))
        return Values("date", self._settle(columns, readings, order, remedy or "save the dates as YYYY-MM-DD"))

    def _refuse_regrouped(self, columns: Sequence[str], readings: Mapping[str, Mapping[str, Decimal]]) -> None:
        """A spreadsheet that expects the other mark leaves 0.5 alone, and turns 1.234375 into 1.234.375."""
        for way, mark in zip(DECIMAL_MARKS, ".,", strict=True):
            fraction = min((text for text, found in readings.items() if set(found) == {way}), default=None)
            for row, column in product(self.rows if fraction else (), columns):
                if (text := row.cells[column]).count(mark) > 1 and readings.get(text):
                    raise ReadError(
                        f"{self.name}, line {row.line}: {column} is {text!r}, but {fraction!r} has a decimal {way}, "
                        f"so a spreadsheet may have taken that {way} for a thousands separator; open the original "
                        f"again with the {way} as its decimal mark"
                    )

    def _texts(self, columns: Sequence[str]) -> set[str]:
        texts = {row.cells[column] for row in self.rows if not row.overflow for column in columns}
        return {text for text in texts if len(text) <= LONGEST_VALUE}

    def _settle(
        self, columns: Sequence[str], readings: Mapping[str, Mapping[str, T]], stated: str | None, remedy: str
    ) -> dict[str, T]:
        """`readings` has each text's meaning under every convention that can read it."""
        readable = {text: found for text, found in readings.items() if found}
        if stated:
            return {text: found[stated] for text, found in readable.items() if stated in found}
        shared = set.intersection(*map(set, readable.values())) if readable else set()
        meanings: dict[str, T] = {}
        for row in self.rows:
            for column in columns:
                text = row.cells[column]
                if text in meanings or text not in readable:
                    continue
                found = readable[text]
                candidates = list(dict.fromkeys(found[way] for way in found if way in shared or not shared))
                if len(candidates) > 1:
                    why = "nothing in the file settles which" if shared else "the file mixes both spellings"
                    raise ReadError(
                        f"{self.name}, line {row.line}: {column} is {text!r}, which could be "
                        f"{' or '.join(map(_spelled_out, candidates))}, and {why}; {remedy}"
                    )
                meanings[text] = candidates[0]
        return meanings


def _spelled_out(value: object) -> str:
    return f"{value.at.day} {value.at:%B %Y}" if isinstance(value, Moment) else str(value)
