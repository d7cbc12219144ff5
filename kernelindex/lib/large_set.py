import sqlite3
from collections.abc import Iterable, Iterator

_IN_MEMORY = 20_000


class LargeSet:
    """A set of strings that moves to disk as it grows, so that an import of any size takes the same memory."""

    def __init__(self) -> None:
        self._recent: set[str] = set()
        self._disk: sqlite3.Connection | None = None

    def update(self, items: Iterable[str]) -> None:
        self._recent.update(items)
        if len(self._recent) > _IN_MEMORY:
            self._spill()

    def __contains__(self, item: str) -> bool:
        if item in self._recent or self._disk is None:
            return item in self._recent
        return self._disk.execute("SELECT 1 FROM items WHERE item = ?", [item]).fetchone() is not None

    def __iter__(self) -> Iterator[str]:
        if self._disk is None:
            return iter(self._recent)
        return (item for (item,) in self._spill().execute("SELECT item FROM items ORDER BY rowid"))

    def __len__(self) -> int:
        if self._disk is None:
            return len(self._recent)
        return int(self._spill().execute("SELECT count(*) FROM items").fetchone()[0])

    def _spill(self) -> sqlite3.Connection:
        if self._disk is None:
            # An empty name gives a private temporary database, which SQLite deletes by itself.
            self._disk = sqlite3.connect("")
            self._disk.execute("CREATE TABLE items (item TEXT UNIQUE)")
        # In order, each page of the index is read and written once.
        self._disk.executemany("INSERT OR IGNORE INTO items VALUES (?)", ([item] for item in sorted(self._recent)))
        self._recent.clear()
        return self._disk
