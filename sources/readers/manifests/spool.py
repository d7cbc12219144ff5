"""Keeps a file's documents on disk, so that they can come in any order and any number."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Any


class Spool:
    def __init__(self) -> None:
        # An empty name gives a private temporary database, which SQLite deletes by itself.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE item (kind, key, place, value, used DEFAULT 0)")
        self._db.execute("CREATE INDEX by_key ON item (kind, key)")

    def put(self, kind: str, key: str, place: str, value: object) -> None:
        self._db.execute(
            "INSERT INTO item (kind, key, place, value) VALUES (?, ?, ?, ?)",
            (kind, key, pickle.dumps(place), pickle.dumps(value)),
        )

    def take(self, kind: str, key: str) -> Any:
        """The first value under this key, or None. It then counts as used."""
        self._db.execute("UPDATE item SET used = 1 WHERE kind = ? AND key = ?", (kind, key))
        row = self._db.execute(
            "SELECT value FROM item WHERE kind = ? AND key = ? ORDER BY rowid", (kind, key)
        ).fetchone()
        return pickle.loads(row[0]) if row else None

    def unused(self, kind: str) -> Iterator[tuple[str, Any]]:
        """Place and value of each item of this kind that nobody has taken, in the order in which they were put."""
        for place, value in self._db.execute(
            "SELECT place, value FROM item NOT INDEXED WHERE kind = ? AND NOT used", (kind,)
        ):
            yield pickle.loads(place), pickle.loads(value)

    def count(self, kind: str) -> int:
        return int(self._db.execute("SELECT count(*) FROM item WHERE kind = ?", (kind,)).fetchone()[0])

    def close(self) -> None:
        self._db.close()
