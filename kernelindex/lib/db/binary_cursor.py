"""PostgreSQL's rows in binary, so that digests, ids and numbers need no parsing."""

from typing import Any

from psycopg import Connection, RawCursor
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format


class _JsonAsText(Loader):
    """A `JSONField` parses its own value. Django tells psycopg so only for rows that come as text."""

    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        # The first byte is the version of the format.
        return bytes(data[1:]).decode()


def binary_cursor(connection: Connection[Any]) -> RawCursor[Any]:
    """Its placeholders are PostgreSQL's own: $1, $2."""
    connection.adapters.register_loader("jsonb", _JsonAsText)
    cursor = RawCursor(connection)
    cursor.format = Format.BINARY
    return cursor
