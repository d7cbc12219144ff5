"""The rule of every table's filter: a row is kept if each word matches something that the row shows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from django.db.models import Model, Q, QuerySet

from kernelindex.lib.web.paging import BadParameter, Page, Sieve, page_of

M = TypeVar("M", bound=Model)
MAX_LENGTH = 200
MAX_WORDS = 32
# One request looks through a list of up to this many rows. Of a longer one it cannot see all, and stops much sooner.
ROWS_SEARCHED = 50_000
_ROWS_SEARCHED_OF_MORE = 12_000
# For one part of a row: the condition under which it matches a word. It is an empty Q where it never does.
Matcher = Callable[[str], Q]
# Rows show these between values and in place of one, so a row that is pasted whole has them.
_FILLERS = ("·", "–", "≈")
_DATE = re.compile(r"((?:19|2[0-9])[0-9]{2})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")


@dataclass(frozen=True)
class WordFilter:
    matchers: Sequence[Matcher]
    # For a long list: gives the most rows that it can have. A page then tries the words on only so many.
    length: Callable[[], int] | None = None

    def page(self, rows: QuerySet[M], text: str, order: Sequence[str], cursor: str | None, size: int) -> Page[M]:
        words = _words_of(text)
        if not (words and self.length):
            return page_of(rows.filter(self.condition(text)), order, cursor, size)
        rows, condition = self.narrowed(rows, words)
        reach = ROWS_SEARCHED if self.length() <= ROWS_SEARCHED else min(ROWS_SEARCHED, _ROWS_SEARCHED_OF_MORE)
        return page_of(rows, order, cursor, size, Sieve(condition, reach))

    def narrowed(self, rows: QuerySet[M], words: list[str]) -> tuple[QuerySet[M], Q]:
        """The rows to try, and the condition. A subclass can leave out what an index shows cannot match."""
        return rows, Q(*map(self.matching, words))

    def condition(self, text: str) -> Q:
        return Q(*map(self.matching, _words_of(text)))

    def matching(self, word: str) -> Q:
        return any_of(*(matcher(word) for matcher in self.matchers))


def _words_of(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise BadParameter("filter", f"It may have {MAX_LENGTH} characters at most.")
    words = list(dict.fromkeys(word.strip(',;"') or word for word in text.split() if word not in _FILLERS))
    if len(words) > MAX_WORDS:
        raise BadParameter("filter", f"It may have {MAX_WORDS} different words at most.")
    return words


def any_of(*conditions: Q) -> Q:
    return Q(*filter(None, conditions), _connector=Q.OR)


def containing(field: str, word: str) -> Q:
    # SQLite's LIKE knows the capitals of ASCII only.
    return Q(**{f"{field}__icontains": word} if word.isascii() else {f"{field}__iregex": re.escape(word)})


def text(*fields: str) -> Matcher:
    """Any part of the text, in any case."""
    return lambda word: any_of(*(containing(field, word) for field in fields))


def label(wording: str, condition: Q) -> Matcher:
    """Fixed words, which a row shows under this condition."""
    return lambda word: condition if word.lower() in wording.lower() else Q()


def shown_if(condition: Q, *matchers: Matcher) -> Matcher:
    def matching(word: str) -> Q:
        found = any_of(*(matcher(word) for matcher in matchers))
        return condition & found if found else Q()

    return matching


def whole_number(word: str) -> int | None:
    digits = word.replace(",", "")
    return int(digits) if re.fullmatch(r"[0-9]{1,9}", digits) else None


def count(*fields: str) -> Matcher:
    """The whole number, with or without its commas."""

    def matching(word: str) -> Q:
        number = whole_number(word)
        return Q() if number is None else any_of(*(Q(**{field: number}) for field in fields))

    return matching


def date(field: str) -> Matcher:
    """Its year, its month as 2025-03, or its day as 2025-03-14."""

    def matching(word: str) -> Q:
        period = _period(word)
        return Q(**{f"{field}__gte": period[0], f"{field}__lt": period[1]}) if period else Q()

    return matching


def _period(word: str) -> tuple[datetime, datetime] | None:
    if not (parts := _DATE.fullmatch(word)):
        return None
    year, month, day = parts.groups()
    try:
        start = datetime(int(year), int(month or 1), int(day or 1), tzinfo=UTC)
    except ValueError:
        return None
    if day:
        return start, start + timedelta(days=1)
    if month:
        return start, (start + timedelta(days=31)).replace(day=1)
    return start, start.replace(year=start.year + 1)
