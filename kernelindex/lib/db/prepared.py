"""Queries that are built once. Building and planning a query costs ten times what running it does."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from math import ceil, log2
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections, models

from kernelindex.lib.db.compiled import Compiled, compile_queryset
from kernelindex.lib.db.digests import Digest, digest_bytes

M = TypeVar("M", bound=models.Model)
_UNLIKELY_NUMBER = 2_000_000_000
_FROM_NUMBER: dict[type, Callable[[int], Any]] = {
    int: int,
    float: float,
    str: str,
    UUID: lambda number: UUID(int=number),
    Digest: lambda number: f"sha256:{number:064x}",
}


def fetch(sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
    """On PostgreSQL as a prepared statement, which Django's own cursors cannot be."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    is_untried = not connection.health_check_done and not connection.in_atomic_block
    # The query is itself the check that a kept connection is still alive, which saves a round trip.
    connection.health_check_done = True
    try:
        return _fetch(connection, sql, parameters)
    except (InterfaceError, OperationalError):
        if not is_untried:
            raise
        connection.close()
        return _fetch(connection, sql, parameters)


def _fetch(connection: Any, sql: str, parameters: Sequence[Any]) -> list[Any]:
    if connection.vendor != "postgresql":
        cursor = connection.cursor()
    else:
        # A site on SQLite need not load psycopg.
        from kernelindex.lib.db.binary_cursor import binary_cursor

        connection.ensure_connection()
        wrap = connection.make_debug_cursor if connection.queries_logged else connection.make_cursor
        with connection.wrap_database_errors:
            cursor, sql = wrap(binary_cursor(connection.connection)), _numbered(sql)
    with cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


@lru_cache(256)
def _numbered(sql: str) -> str:
    """With PostgreSQL's own placeholders. psycopg would work them out anew each time for a query this long."""
    return sql % tuple(f"${number}" for number in range(1, sql.count("%s") + 1))


class PreparedQuery(Generic[M]):
    """`build` gives a queryset for arguments of these types. It must use them only as values to compare with.

    It gives models, or tuples if the queryset is a `values_list`.
    """

    def __init__(self, build: Callable[..., models.QuerySet[M]], *types: type[str | float | UUID]) -> None:
        self.build, self._types = build, types

    def __call__(self, *arguments: str | float | UUID) -> list[M]:
        (sql, parameters, make_models), stand_ins = self._compiled
        argument_for = dict(zip(stand_ins, map(_as_parameter, self._types, arguments), strict=True))
        return make_models(fetch(sql, [argument_for.get(value, value) for value in parameters]))

    @cached_property
    def _compiled(self) -> tuple[Compiled, list[Any]]:
        """The query is built once, with an unlikely value standing in for each argument."""
        arguments = [_FROM_NUMBER[kind](_UNLIKELY_NUMBER + place) for place, kind in enumerate(self._types)]
        compiled = compile_queryset(self.build(*arguments))
        stand_ins = list(map(_as_parameter, self._types, arguments))
        assert set(stand_ins) <= set(compiled.parameters), "an argument did not reach the query as it was"
        return compiled, stand_ins


def _as_parameter(kind: type, value: Any) -> Any:
    if kind is Digest:
        return digest_bytes(value)
    return value.hex if isinstance(value, UUID) and connections[DEFAULT_DB_ALIAS].vendor != "postgresql" else value


class PreparedLookup(Generic[M]):
    """A `PreparedQuery` for a list of keys, which `build` gives to an `__in`. There is one for each power of two."""

    def __init__(self, build: Callable[[Sequence[Any]], models.QuerySet[M]], kind: type[str | int | UUID]) -> None:
        self._of_size = cache(lambda size: PreparedQuery(lambda *keys: build(keys), *[kind] * size))

    def __call__(self, keys: Iterable[Any]) -> list[M]:
        distinct = list(dict.fromkeys(keys))
        if not distinct:
            return []
        size = max(4, 2 ** ceil(log2(len(distinct))))
        padding = [distinct[0]] * (size - len(distinct))
        return self._of_size(size)(*distinct, *padding)
