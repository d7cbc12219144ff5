"""Tables that sort, filter, page and download, all by their address."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from html import escape
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString, mark_safe

from kernelindex.lib.web.formats import download
from kernelindex.lib.web.paging import BadParameter, Page, page_of
from runs.display.formatting import format_latency, format_ratio
from runs.manifests.fields import format_instant

ROWS_PER_PAGE = 50
ROWS_PER_FILE = 10_000
_FORMATTERS: dict[str, Callable[[Any], str]] = {
    "count": "{:,}".format,
    "latency": format_latency,
    "ratio": format_ratio,
    "date": lambda moment: f"{moment:%Y-%m-%d}",
}


@dataclass(frozen=True)
class Column:
    # Its name in a file and in the address.
    key: str
    # Without one, the column is only in files.
    label: str
    # An attribute's path, or a function of the row.
    value: str | Callable[[Any], Any]
    kind: str = "text"
    # A field that is never null.
    sort: str = ""
    link: Callable[[Any], str] | None = None
    # Left out of the table on a narrow screen, where it stands under the row's first cell.
    is_wide: bool = False
    # Stands under the row's first cell on every screen.
    is_detail: bool = False
    # Words of warning that stand beside the value on a page.
    tags: Callable[[Any], list[str]] | None = None

    def read(self, row: Any) -> Any:
        return attrgetter(self.value)(row) if isinstance(self.value, str) else self.value(row)

    def text(self, row: Any) -> str:
        value = self.read(row)
        return "–" if value in (None, "") else _FORMATTERS.get(self.kind, str)(value)

    @property
    def classes(self) -> str:
        return " ".join(["num"] * (self.kind != "text") + ["wide"] * self.is_wide)


def address_column(path_of: Callable[[Any], str]) -> Column:
    return Column("url", "", lambda row: settings.SITE_URL + path_of(row))


@dataclass
class Table:
    request: HttpRequest
    # Of its files.
    name: str
    rows: QuerySet[Any]
    columns: Sequence[Column]
    default_sort: str
    # The fields that `filter` looks in.
    searched: Sequence[str] = ()
    # A field that tells rows apart, where the sorting does not.
    unique: str = "pk"
    # What `filter` does instead, in a table of the whole catalog.
    narrow: Callable[[QuerySet[Any], str], QuerySet[Any]] | None = None

    @property
    def sort(self) -> str:
        return self.request.GET.get("sort") or self.default_sort

    def page(self, size: int) -> Page[Any]:
        sortable = {column.key: column.sort for column in self.columns if column.sort}
        sign, field = "-" * self.sort.startswith("-"), sortable.get(self.sort.removeprefix("-"))
        if not field:
            raise BadParameter("sort", f"Choose from {', '.join(sortable)}, with a - before it to reverse it.")
        text, rows = self.request.GET.get("filter", ""), self.rows
        if len(text) > 200:
            raise BadParameter("filter", "It may have 200 characters at most.")
        if self.narrow and text.strip():
            rows = self.narrow(rows, text)
        for word in text.split() if self.searched else ():
            rows = rows.filter(Q(*((f"{name}__icontains", word) for name in self.searched), _connector=Q.OR))
        order = [sign + name for name in dict.fromkeys([field, self.unique])]
        return page_of(rows, order, self.request.GET.get("cursor"), size)

    @cached_property
    def shown(self) -> Page[Any]:
        return self.page(ROWS_PER_PAGE)

    @property
    def _shown_columns(self) -> list[Column]:
        return [column for column in self.columns if column.label and not column.is_detail]

    @property
    def headers(self) -> list[dict[str, Any]]:
        return [self.header(column) for column in self._shown_columns]

    @property
    def headers_by_key(self) -> dict[str, dict[str, Any]]:
        return {column.key: self.header(column) for column in self.columns}

    def header(self, column: Column) -> dict[str, Any]:
        order = {column.key: "ascending", f"-{column.key}": "descending"}.get(self.sort)
        is_largest_first = order == "ascending" or (not order and column.kind in ("count", "date"))
        link = self.address(sort="-" * is_largest_first + column.key, cursor=None) if column.sort else ""
        return {"label": column.label, "classes": column.classes, "order": order, "link": link}

    @property
    def body(self) -> SafeString:
        first, *others = self._shown_columns
        details = [column for column in self.columns if column.is_detail]
        folded = [column for column in others if column.is_wide and column.kind == "text"]
        lines = []
        for row in self.shown.rows:
            below = _line(details, row, "block") + _line(folded, row, "narrow")
            head = f'<th scope="row">{_cell(first, row)}{below}</th>'
            cells = (f'<td class="{column.classes}">{_cell(column, row)}</td>' for column in others)
            lines.append(f"<tr>{head}{''.join(cells)}</tr>")
        return mark_safe("\n".join(lines))

    @property
    def carried(self) -> list[tuple[str, str]]:
        """What the filter's form must send again."""
        kept = [name for name in self.request.GET if name not in ("filter", "cursor")]
        return [(name, value) for name in kept for value in self.request.GET.getlist(name)]

    def address(self, **changes: str | None) -> str:
        query = self.request.GET.copy()
        for name, value in changes.items():
            query.setlist(name, [value] if value else [])
        return f"{self.request.path}?{query.urlencode()}".rstrip("?")

    def respond(self, template: str, context: Mapping[str, Any]) -> HttpResponse:
        return self.as_file() or render(self.request, template, {"table": self, "shown": self.shown, **context})

    def as_file(self) -> HttpResponse | None:
        if "format" not in self.request.GET:
            return None
        page = self.page(ROWS_PER_FILE)
        rows = [[_plain(column.read(row)) for column in self.columns] for row in page.rows]
        response = download(self.name, self.request.GET["format"], [column.key for column in self.columns], rows)
        if page.next_cursor:
            response["Link"] = f'<{settings.SITE_URL}{self.address(cursor=page.next_cursor)}>; rel="next"'
        return response


def _cell(column: Column, row: Any) -> str:
    address, text = column.link(row) if column.link else "", escape(column.text(row))
    tags = "".join(
        f'<span class="block"><span class="tag warn">{escape(tag)}</span></span>'
        for tag in (column.tags(row) if column.tags else ())
    )
    return (f'<a href="{escape(address)}">{text}</a>' if address else text) + tags


def _line(columns: Sequence[Column], row: Any, display: str) -> str:
    text = " · ".join(column.text(row) for column in columns if column.read(row))
    return f'<span class="{display} muted small">{escape(text)}</span>' if text else ""


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return format_instant(value)
    return round(value, 4) if isinstance(value, float) else value
