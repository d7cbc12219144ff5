from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


class ReadAhead(Iterator[T]):
    """Gives the same items, and then the same error if there is one. Some can be made early, in a wait."""

    def __init__(self, items: Iterable[T], most: int) -> None:
        self._items, self._most = iter(items), most
        self._ready: deque[T] = deque()
        self._error: Exception | None = None

    def prepare(self, count: int) -> list[T]:
        """Returns those that it has made."""
        made: list[T] = []
        if not self._error:
            try:
                made.extend(islice(self._items, min(count, self._most - len(self._ready))))
            except Exception as error:
                self._error = error
        self._ready.extend(made)
        return made

    def __next__(self) -> T:
        if self._ready:
            return self._ready.popleft()
        if self._error:
            raise self._error
        return next(self._items)
