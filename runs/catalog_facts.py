"""Facts about the whole catalog, which each process works out once after a write and not for every request."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from django.db import transaction

from kernelindex.lib.db.prepared import fetch

P = ParamSpec("P")
T = TypeVar("T")
MOST_KEPT = 1000
_STAMP = "SELECT (SELECT max(version) FROM runs_catalogstate), (SELECT max(version) FROM runs_activity)"
_ALL: list["until_next_write[Any, Any]"] = []


class Stamp(NamedTuple):
    """The versions of the catalog, and of the other tables that are given to `runs.page_cache.watch`."""

    catalog: int | None
    activity: int | None


@dataclass
class _Reading:
    stamp: Stamp | None = None
    facts: dict[Hashable, Any] = field(default_factory=dict)


_READING: ContextVar[_Reading | None] = ContextVar("reading", default=None)
_IS_CHANGING: ContextVar[bool] = ContextVar("is changing", default=False)


@contextmanager
def reading_facts(stamp: Stamp | None = None) -> Iterator[None]:
    """For a block that writes nothing. The stamp is asked for once at most, and not at all if given."""
    token = _READING.set(_READING.get() or _Reading(stamp))
    try:
        yield
    finally:
        _READING.reset(token)


@contextmanager
def changing_facts() -> Iterator[None]:
    """For a write. What it reads halfway is not kept, since the catalog already has the version that it ends with."""
    token = _IS_CHANGING.set(True)
    try:
        yield
    finally:
        _IS_CHANGING.reset(token)


class until_next_write(Generic[P, T]):
    """Decorates a function that reads only the catalog.

    A result is kept for each set of arguments, up to MOST_KEPT of them, so it should be small unless they come from a
    short list. For large ones there is `until_next_write_up_to`. All threads share a result, so nobody may change it.
    A call that finds it kept costs one small query, or none inside `reading_facts`.
    """

    def __init__(
        self, work_out: Callable[P, T], most: int = MOST_KEPT, size_of: Callable[[T], int] = lambda _: 1
    ) -> None:
        self._work_out, self._most, self._size_of = work_out, most, size_of
        self._version: Hashable = None
        self._kept: dict[tuple[Hashable, Hashable], T] = {}
        self._size = 0
        update_wrapper(self, work_out)
        _ALL.append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        reading, kept = _READING.get() or _Reading(), self._kept
        reading.stamp = reading.stamp or current_stamp()
        key = self._version_in(reading.stamp), (*args, *kwargs.items())
        if key in kept:
            return kept[key]
        if (self, key) not in reading.facts:
            reading.facts[self, key] = self._work_out(*args, **kwargs)
            if not _IS_CHANGING.get():
                # The transaction may have written to the catalog, and may yet be rolled back.
                transaction.on_commit(lambda: self._keep(key, reading.facts[self, key]))
        result: T = reading.facts[self, key]
        return result

    def _version_in(self, stamp: Stamp) -> Hashable:
        return stamp.catalog

    def _keep(self, key: tuple[Hashable, Hashable], result: T) -> None:
        version, size = self._version_in(current_stamp()), max(1, self._size_of(result))
        if version != self._version or self._size + size > self._most:
            self._version, self._kept, self._size = version, {}, 0
        # Otherwise a write came between its queries.
        if version == key[0]:
            self._kept[key] = result
            self._size += size


class until_next_change(until_next_write[P, T]):
    """The same for a function that also reads watched tables."""

    def _version_in(self, stamp: Stamp) -> Hashable:
        return stamp


def until_next_write_up_to(
    most: int, size_of: Callable[[Any], int]
) -> Callable[[Callable[P, T]], until_next_write[P, T]]:
    """For results that may be large: it starts afresh before their sizes add up to more than `most`."""
    return partial(until_next_write, most=most, size_of=size_of)


def forget_facts() -> None:
    """For a process whose database is replaced by another with the same version."""
    for each in _ALL:
        each._kept, each._size = {}, 0


def current_stamp() -> Stamp:
    return Stamp(*fetch(_STAMP)[0])
