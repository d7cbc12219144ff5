"""Tables that sort, filter, page and download, all by their address."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.web.formats import download
from kernelindex.lib.web.latex import CREDIT_COLUMNS, InPrint
from kernelindex.lib.web.paging import BadParameter, Page, with_unknown_last
from kernelindex.lib.web.query_strings import querystring
from kernelindex.lib.web.word_filter import WordFilter

ROWS_PER_PAGE = 50
ROWS_PER_FILE = 10_000
# A run with its joins takes 15 kB, so a file's rows are not all loaded at once.
_PARTS_OF_A_FILE = 2


@dataclass(frozen=True)
class Format:
    on_page: Callable[[Any], str]
    in_file: Callable[[Any], Any] = lambda value: value
    sorts_largest_first: bool = False


TEXT = Format(str)
COUNT = Format("{:,}".format, sorts_largest_first=True)


class Cell(NamedTuple):
    text: str
    link: str
    tags: Sequence[Any]
    classes: str
    note: str


class Row(NamedTuple):
    key: Any
    cells: list[Cell]
    # These stand under the first cell: `details` always, and `folded` on a narrow screen.
    details: str
    folded: str


@dataclass(frozen=True)
class Column:
    # Its name in a file and in the address.
    key: str
    # Without one, the column is only in files.
    label: str
    # An attribute's path, or a function of the row.
    value: str | Callable[[Any], Any]
    format: Format = TEXT
    # A field that is never null, unless `may_be_unknown`.
    sort: str = ""
    may_be_unknown: bool = False
    link: Callable[[Any], str] | None = None
    # Left out of the table on a narrow screen, where text stands under the row's first cell instead.
    is_wide: bool = False
    # Stands under the row's first cell on every screen.
    is_detail: bool = False
    # Warnings that stand beside the value on a page, each with a `label`, `tone`, `reason` and `meaning`.
    tags: Callable[[Any], Sequence[Any]] | None = None
    # A relation that only files show, and so only they load.
    prefetch: str = ""
    # Stands in small print under the value on a page.
    note: Callable[[Any], str] | None = None
    # Scripts may read a file's columns by position, so a column that was added later comes after the others.
    is_last_in_files: bool = False
    # Its heading in LaTeX, for a column that has no label. Those that have one are always printed.
    printed_as: str = ""

    @cached_property
    def classes(self) -> str:
        classes = [] if self.format is TEXT else ["num"]
        return " ".join([*classes, "wide"] if self.is_wide else classes)

    def read(self, row: Any) -> Any:
        return attrgetter(self.value)(row) if isinstance(self.value, str) else self.value(row)

    def cell(self, row: Any) -> Cell:
        value = self.read(row)
        text = "–" if value in (None, "") else self.format.on_page(value)
        link, tags = self.link(row) if self.link else "", self.tags(row) if self.tags else []
        return Cell(text, link, tags, self.classes, self.note(row) if self.note else "")

    def in_file(self, row: Any) -> Any:
        value = self.read(row)
        return None if value is None else self.format.in_file(value)

    def in_print(self, row: Any) -> str | None:
        value = self.read(row)
        return None if value is None else self.format.on_page(value)


def address_column(path_of: Callable[[Any], str]) -> Column:
    return Column("url", "", lambda row: settings.SITE_URL + path_of(row))


class Header(NamedTuple):
    column: Column
    # "ascending" or "descending", if the table is sorted by it.
    order: str | None
    link: str


@dataclass
class Table:
    request: HttpRequest
    file_stem: str
    rows: QuerySet[Any]
    columns: Sequence[Column]
    default_sort: str
    word_filter: WordFilter
    # A field that tells rows apart, where the sorting does not.
    unique: str = "pk"
    # By parameter, in words: what the view has already filtered the rows by.
    other_filters: dict[str, str] = field(default_factory=dict)
    # For a table far down its page: the id that its own links lead back to.
    fragment: str = ""
    # Rows on a page, if not the usual number.
    size: int | None = None

    @property
    def sort(self) -> str:
        return self.request.GET.get("sort") or self.default_sort

    def page(self, size: int, cursor: str | None) -> Page[Any]:
        sortable = {column.key: column for column in self.columns if column.sort}
        column = sortable.get(self.sort.removeprefix("-"))
        if not column:
            raise BadParameter("sort", f"Choose from {', '.join(sortable)}, with a - before it to reverse it.")
        order = [column.sort] if column.sort == self.unique else [column.sort, self.unique]
        if self.sort.startswith("-"):
            order = [f"-{name}" for name in order]
        if column.may_be_unknown:
            return with_unknown_last(self._filtered_page, self.rows, order, cursor, size)
        return self._filtered_page(self.rows, order, cursor, size)

    def _filtered_page(self, rows: QuerySet[Any], order: Sequence[str], cursor: str | None, size: int) -> Page[Any]:
        return self.word_filter.page(rows, self.filter_text, order, cursor, size)

    @property
    def filter_text(self) -> str:
        return self.request.GET.get("filter", "").strip()

    @property
    def filters_in_force(self) -> list[tuple[str, str]]:
        """Each in words, with the address of the table without it."""
        filters = self.other_filters | ({"filter": f"“{self.filter_text}”"} if self.filter_text else {})
        return [(words, self.address(**{name: None}, cursor=None)) for name, words in filters.items()]

    @cached_property
    def shown(self) -> Page[Any]:
        return self.page(self.size or ROWS_PER_PAGE, self.request.GET.get("cursor"))

    @cached_property
    def headers(self) -> dict[str, Header]:
        return {column.key: self._header(column) for column in self.columns if column.label and not column.is_detail}

    def _header(self, column: Column) -> Header:
        order = {column.key: "ascending", f"-{column.key}": "descending"}.get(self.sort)
        descends_next = order == "ascending" if order else column.format.sorts_largest_first
        sort = f"-{column.key}" if descends_next else column.key
        return Header(column, order, self.address(sort=sort, cursor=None) if column.sort else "")

    def body(self) -> Iterator[Row]:
        columns = [header.column for header in self.headers.values()]
        details = [column for column in self.columns if column.is_detail]
        folded = [column for column in columns[1:] if column.is_wide and column.format is TEXT]
        for row in self.shown.rows:
            yield Row(row.pk, [column.cell(row) for column in columns], _joined(details, row), _joined(folded, row))

    def address(self, **changes: str | None) -> str:
        query = querystring(self.request, **{name: value or None for name, value in changes.items()})
        return self.request.path + query.rstrip("?") + self.anchor

    @property
    def anchor(self) -> str:
        return f"#{self.fragment}" if self.fragment else ""

    def respond(self, template: str, **context: Any) -> HttpResponse:
        return self.as_file() or render(self.request, template, {"table": self, **context})

    def as_file(self) -> HttpResponse | None:
        if "format" not in self.request.GET:
            return None
        extension = self.request.GET["format"]
        columns = self._columns_in_print if extension == "tex" else self._columns_in_files
        read = Column.in_print if extension == "tex" else Column.in_file
        rows: list[list[Any]] = []
        cursor = self.request.GET.get("cursor")
        for _ in range(_PARTS_OF_A_FILE):
            part, cursor = self._part_of_file(columns, read, cursor)
            rows += part
            if not cursor:
                break
        names = [column.key for column in columns]
        response = download(self.file_stem, extension, names, rows, self._in_print(has_more=bool(cursor)))
        if cursor:
            following = self.address(cursor=cursor).removesuffix(self.anchor)
            response["Link"] = f'<{settings.SITE_URL}{following}>; rel="next"'
        return response

    @cached_property
    def _columns_in_files(self) -> list[Column]:
        return sorted(self.columns, key=lambda column: column.is_last_in_files)

    @cached_property
    def _columns_in_print(self) -> list[Column]:
        """What a page shows beside a value, a paper must show too: its warnings get a column."""
        printed = [each for each in self.columns if each.label or each.printed_as or each.key in CREDIT_COLUMNS]
        tags = [column.tags for column in printed if column.tags]

        def warnings(row: Any) -> str:
            return ", ".join(tag.label for tags_of in tags for tag in tags_of(row))

        return [*printed, Column("tags", "", warnings, printed_as="Warnings")]

    def _in_print(self, has_more: bool) -> InPrint:
        headings = {each.key: heading for each in self._columns_in_print if (heading := each.label or each.printed_as)}
        notes = [f"Only rows that match: {words}." for words, _ in self.filters_in_force]
        if has_more:
            notes.append("The table has more rows than one file holds.")
        details = [each.key for each in self._columns_in_print if each.is_detail or each.is_wide or not each.label]
        return InPrint(self.address(format=None), headings, notes, details)

    def _part_of_file(
        self, columns: Sequence[Column], read: Callable[[Column, Any], Any], cursor: str | None
    ) -> tuple[list[list[Any]], str | None]:
        page = self.page(ROWS_PER_FILE // _PARTS_OF_A_FILE, cursor)
        prefetch_related_objects(page.rows, *{column.prefetch for column in self.columns if column.prefetch})
        return [[read(column, row) for column in columns] for row in page.rows], page.next_cursor


def _joined(columns: Sequence[Column], row: Any) -> str:
    return " · ".join(filter(None, (column.read(row) for column in columns)))
