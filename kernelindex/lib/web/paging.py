"""Paging by cursor, so that the last page of a long list costs what the first does."""

import base64
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from typing import Any, Generic, NamedTuple, TypeVar

from django.core.exceptions import BadRequest, ValidationError
from django.db import models

M = TypeVar("M", bound=models.Model)
Values = Sequence[Any]
# Starts a cursor among the rows that lack the sorted value. Base64 has no such character.
_AMONG_UNKNOWN = "~"
_FIRST_STRETCH = 2400


class BadParameter(BadRequest):
    """Pages and the API answer it with a 400."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    next_cursor: str | None
    # A sieve stopped before the page was full.
    is_cut_short: bool = False


class Sieve(NamedTuple):
    """A condition that no index serves, and the most rows that one page tries it on."""

    condition: models.Q
    reach: int


def page_of(
    rows: models.QuerySet[M], order: Sequence[str], cursor: str | None, size: int, sieve: Sieve | None = None
) -> Page[M]:
    """`order` is one unique field, or any field and then a unique one in the same direction. Neither may be null."""
    names = [name.removeprefix("-") for name in order]
    rows = rows.order_by(*order)
    start = _read(cursor, rows, names) if cursor else None
    if not sieve and "__" not in names[0]:
        return page_among(list(rows.filter(_beyond(names, start, _directions(order)[0]))[: size + 1]), names, size)
    # Many rows are read for this page. So the keys come first, without the tables that a row only shows.
    found, stop = _keys(rows, order, start, size + 1, sieve)
    shown = list(rows.filter(pk__in=[key for key, *_ in found[:size]]))
    if len(found) > size:
        return Page(shown, _cursor(found[size - 1][1:]))
    return Page(shown, _cursor(stop), is_cut_short=True) if stop else Page(shown, None)


def page_among(rows: list[M], names: Sequence[str], size: int) -> Page[M]:
    """Of rows that are loaded and sorted by these fields. One more than `size` shows that a page follows."""
    last = [getattr(rows[size - 1], name) for name in names] if len(rows) > size else None
    return Page(rows[:size], _cursor(last) if last else None)


def _keys(
    rows: models.QuerySet[Any], order: Sequence[str], start: Values | None, most: int, sieve: Sieve | None
) -> tuple[list[Values], Values | None]:
    """The key and the sorted values of each row. Then the values at which the sieve stopped, if rows are left."""
    names = [name.removeprefix("-") for name in order]
    after, before = _directions(order)
    # An alias, since the key may also be among the names.
    keyed = rows.annotate(page_key=models.F("pk"))
    if not sieve:
        return list(keyed.filter(_beyond(names, start, after)).values_list("page_key", *names)[:most]), None
    matching = keyed.filter(sieve.condition).values_list("page_key", *names)
    found: list[Values] = []
    for length in _stretches(sieve.reach):
        from_start = _beyond(names, start, after)
        # The last row of this stretch, and the first one past it.
        edge = list(rows.filter(from_start).values_list(*names)[length - 1 : length + 1])
        start, end = edge if len(edge) == 2 else (None, None)
        found += matching.filter(from_start, _beyond(names, end, before))[: most - len(found)]
        if len(found) == most or not end:
            break
    return found, start


def _directions(order: Sequence[str]) -> tuple[str, str]:
    """The lookups for later rows, and for earlier ones."""
    return ("lt", "gt") if order[0].startswith("-") else ("gt", "lt")


def _stretches(reach: int) -> Iterator[int]:
    """Finding a stretch's end reads all of it, so they start short: most conditions fill a page early."""
    length = _FIRST_STRETCH
    while reach > 0:
        yield min(length, reach)
        reach, length = reach - length, 4 * length


def with_unknown_last(
    page: Callable[[models.QuerySet[M], Sequence[str], str | None, int], Page[M]],
    rows: models.QuerySet[M],
    order: Sequence[str],
    cursor: str | None,
    size: int,
) -> Page[M]:
    """For an order whose first field may be null. Those rows follow all others, whichever the direction.

    They are paged as a second list, since one index serves nulls last in only one direction.
    """
    # Not a negated Q, for which SQLite would pass over a partial index.
    is_null = f"{order[0].removeprefix('-')}__isnull"
    known: list[M] = []
    if cursor and cursor.startswith(_AMONG_UNKNOWN):
        cursor = cursor.removeprefix(_AMONG_UNKNOWN)
    else:
        first = page(rows.filter(**{is_null: False}), order, cursor, size)
        if first.next_cursor:
            return first
        known, cursor = first.rows, None
    room = size - len(known)
    rest = page(rows.filter(**{is_null: True}), order[1:], cursor, max(room, 1))
    if not room:
        return Page(known, _AMONG_UNKNOWN if rest.rows or rest.next_cursor else None)
    return Page(known + rest.rows, rest.next_cursor and _AMONG_UNKNOWN + rest.next_cursor, rest.is_cut_short)


def _beyond(names: Sequence[str], values: Values | None, lookup: str) -> models.Q:
    """Past the row with these values, if there is one, in the direction of `lt` or `gt`."""
    if not values:
        return models.Q()
    past = [models.Q(**{f"{name}__{lookup}": value}) for name, value in zip(names, values, strict=True)]
    # The first condition alone bounds the scan of an index.
    return models.Q(**{f"{names[0]}__{lookup}e": values[0]}) & reduce(or_, past)


def _cursor(values: Sequence[Any]) -> str:
    return base64.urlsafe_b64encode(json.dumps(values, default=str).encode()).decode().rstrip("=")


def values_in(cursor: str) -> list[Any]:
    """One for each field of its order, unchecked. There are none in text that is no cursor."""
    try:
        values = json.loads(base64.urlsafe_b64decode(cursor + "=="))
    except (ValueError, RecursionError):
        return []
    return values if isinstance(values, list) else []


def _read(cursor: str, rows: models.QuerySet[Any], names: Sequence[str]) -> list[Any]:
    try:
        fields: list[Any] = [rows.query.chain().resolve_ref(name).output_field for name in names]
        return [_checked(field, value) for field, value in zip(fields, values_in(cursor), strict=True)]
    except (ValueError, TypeError, OverflowError, RecursionError, ValidationError):
        raise BadParameter("cursor", "Pass a cursor as you got it, with the same sorting.") from None


def _checked(field: Any, value: object) -> object:
    """Raises ValueError for a value that the database would refuse."""
    if isinstance(field, models.FloatField):
        if type(value) is not float or not math.isfinite(value):
            raise ValueError
        return value
    if type(value) not in (str, int) or b"\0" in str(value).encode():
        raise ValueError
    read = field.to_python(value)
    largest = 2**63 if isinstance(field, models.BigIntegerField) else 2**31
    if read is None or (isinstance(read, int) and abs(read) >= largest):
        raise ValueError
    return read.astimezone(UTC) if isinstance(read, datetime) else read
