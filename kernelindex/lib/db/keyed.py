"""Queries for the rows that have any of some keys. Each is built once, which takes longer than running it.

_runs_in = KeyedQuery(lambda: Run.objects.filter(Among("group")).values_list("id", "rank"))
_runs_in(group_keys)
"""

from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

from kernelindex.lib.batches import batched
from kernelindex.lib.db.bulk import column_type, for_database
from kernelindex.lib.db.compiled import Compiled, compile_queryset

M = TypeVar("M", bound=models.Model)
_CONDITION = "<among the keys>"
# PostgreSQL is not shown more keys than this. It would weigh each one, and then often read the whole table.
_MOST_KEYS_SHOWN = 100
# SQLite takes 32,766 parameters.
_MOST_KEYS = 10_000
_ROWS_AT_ONCE = 2000


class _Keys(NamedTuple):
    """Holds their place among the parameters."""

    field: Any


class Among(models.Func):
    """The condition that this column has one of the keys."""

    arity = 1
    output_field = models.BooleanField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, list[Any]]:
        (column,) = self.get_source_expressions()
        sql, parameters = compiler.compile(column)
        return f"{sql} {_CONDITION}", [*parameters, _Keys(column.output_field)]


class KeyedQuery:
    """`build` gives a queryset of models or a `values_list`. Each `Among` in it stands for the same keys."""

    def __init__(self, build: Callable[[], models.QuerySet[Any, Any]]) -> None:
        self._build = build

    def __call__(self, keys: Collection[Any]) -> list[Any]:
        if not keys:
            return []
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*self._statement(keys))
            return self._compiled.make_rows(cursor.fetchall())

    def stream(self, keys: Collection[Any]) -> Iterator[Any]:
        """As a queryset's `iterator`, for more rows than should be in memory at once."""
        if not keys:
            return
        with connections[DEFAULT_DB_ALIAS].chunked_cursor() as cursor:
            cursor.execute(*self._statement(keys))
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                yield from self._compiled.make_rows(rows)

    def column(self, keys: Collection[Any]) -> set[Any]:
        """The values of a query that has one column, for any number of keys."""
        return {value for batch in batched(keys, _MOST_KEYS) for (value,) in self(batch)}

    def by_key(self, keys: Collection[Any]) -> dict[Any, Any]:
        """The models by their primary key, for any number of keys."""
        return {row.pk: row for batch in batched(keys, _MOST_KEYS) for row in self(batch)}

    def _statement(self, keys: Collection[Any]) -> tuple[str, list[Any]]:
        sql, template, _ = self._compiled
        field = next(each.field for each in template if isinstance(each, _Keys))
        values: list[Any] = [value for (value,) in for_database([field], zip(keys))]
        if connections[DEFAULT_DB_ALIAS].vendor == "postgresql" and len(values) > _MOST_KEYS_SHOWN:
            array = f"{column_type(field)}[]"
            condition, values = f"= ANY((SELECT %s::{array})::{array})", [values]
        else:
            condition = f"IN ({', '.join(['%s'] * len(values))})"
        parameters = [value for each in template for value in (values if isinstance(each, _Keys) else [each])]
        return sql.replace(_CONDITION, condition), parameters

    @cached_property
    def _compiled(self) -> Compiled:
        return compile_queryset(self._build())


def rows_by_key(model: type[M], keys: Collection[Any]) -> dict[Any, M]:
    """As `in_bulk`."""
    return _rows_of(model).by_key(keys)


def stored_keys(model: type[models.Model], keys: Collection[Any]) -> set[Any]:
    """Those that a row has as its primary key."""
    return _keys_of(model).column(keys)


@cache
def _rows_of(model: type[models.Model]) -> KeyedQuery:
    return KeyedQuery(lambda: model._default_manager.filter(Among("pk")))


@cache
def _keys_of(model: type[models.Model]) -> KeyedQuery:
    return KeyedQuery(lambda: model._default_manager.filter(Among("pk")).values_list("pk"))
