"""For the search's SQL, which is written out, since the ORM takes longer to build it than the database to run it."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db import connection

_MOST_SPELLED_OUT = 8


def placeholders(values: Collection[object]) -> str:
    return ", ".join(["%s"] * len(values))


def among(column: str, values: Collection[Any]) -> tuple[str, list[Any]]:
    """A condition with its parameters. `values` must not be empty."""
    if connection.vendor != "postgresql":
        return f"{column} IN ({placeholders(values)})", [v.hex if isinstance(v, UUID) else v for v in values]
    # PostgreSQL keeps a plan for each length of a list. One plan serves all arrays, but it expects ten values.
    if len(values) <= _MOST_SPELLED_OUT:
        return f"{column} IN ({placeholders(values)})", list(values)
    return f"{column} = ANY(%s)", [list(values)]


def as_uuid(value: UUID | str) -> UUID:
    """SQLite gives text."""
    return value if isinstance(value, UUID) else UUID(value)
