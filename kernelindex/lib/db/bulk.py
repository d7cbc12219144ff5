"""Writing many rows. Django's own bulk methods spend longer building their SQL than all the rest of an import takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)
_meanwhile: ContextVar[Callable[[int], None] | None] = ContextVar("meanwhile", default=None)


@contextmanager
def meanwhile(work: Callable[[int], None] | None) -> Iterator[None]:
    """Calls `work` with the number of values while PostgreSQL stores those of an `insert`. It must make no query."""
    token = _meanwhile.set(work)
    try:
        yield
    finally:
        _meanwhile.reset(token)


def new_row(model: type[M], columns: Mapping[str, Any]) -> M:
    """As `model(**columns)`, which takes three times as long. Name a foreign key with its `_id`."""
    return model(*{**_defaults(model), **columns}.values())


@cache
def _defaults(model: type[models.Model]) -> dict[str, Any]:
    fields = model._meta.concrete_fields
    assert not any(field.has_default() and callable(field.default) for field in fields), "a default would be reused"
    return {field.attname: field.get_default() for field in fields}


def insert(model: type[models.Model], rows: Sequence[models.Model]) -> None:
    if not rows:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    table = f'"{meta.db_table}" ({_columns(fields)})'
    values = for_database(fields, map(attrgetter(*(field.attname for field in fields)), rows))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with ExitStack() as copying:
                copy = copying.enter_context(cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)"))
                copy.set_types([column_type(field) for field in fields])
                for row in values:
                    copy.write_row(row)
                if work := _meanwhile.get():
                    _end_while(copying, partial(work, len(rows) * len(fields)))
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})", list(values))


def _end_while(copying: ExitStack, work: Callable[[], None]) -> None:
    """PostgreSQL stores a binary COPY's rows only as it ends. A thread waits for that, so that this one is free."""
    with ThreadPoolExecutor(1) as waiter:
        ended = waiter.submit(copying.pop_all().close)
        work()
        ended.result()


def update(model: type[models.Model], names: Sequence[str], rows: Mapping[Any, Mapping[str, Any]]) -> None:
    """`rows` has the new value of each of these columns, by the row's key."""
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    changed: list[Any] = [meta.get_field(name) for name in names]
    fields, table, key = [*changed, meta.pk], f'"{meta.db_table}"', f'"{meta.pk.column}"'
    values = list(for_database(fields, ([*(row[name] for name in names), pk] for pk, row in rows.items())))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            arrays = ", ".join(f"%s::{column_type(field)}[]" for field in fields)
            assignments = ", ".join(f'"{field.column}" = new."{field.column}"' for field in changed)
            given = f"unnest({arrays}) AS new ({_columns(fields)})"
            sql = f"UPDATE {table} SET {assignments} FROM {given} WHERE {table}.{key} = new.{key}"
            cursor.execute(sql, list(map(list, zip(*values, strict=True))))
        else:
            assignments = ", ".join(f'"{field.column}" = %s' for field in changed)
            cursor.executemany(f"UPDATE {table} SET {assignments} WHERE {key} = %s", values)


def _columns(fields: Iterable[Any]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


@cache
def column_type(field: Any) -> str:
    """Without a length."""
    return str(_holder(field).rel_db_type(connections[DEFAULT_DB_ALIAS])).partition("(")[0]


def for_database(fields: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """Rows of these fields' values, as the driver takes them."""
    connection = connections[DEFAULT_DB_ALIAS]
    # Many rows share a value, which is then converted once.
    converted = [
        (index, cache(partial(_holder(field).get_db_prep_save, connection=connection)))
        for index, field in enumerate(fields)
        if _needs_converting(field)
    ]
    if not converted:
        yield from rows
        return
    for row in map(list, rows):
        for index, convert in converted:
            if row[index] is not None:
                row[index] = convert(row[index])
        yield row


@cache
def _needs_converting(field: Any) -> bool:
    """PostgreSQL takes the values of Django's own fields as they are. SQLite has no type for ids and times."""
    holder = _holder(field)
    if not type(holder).__module__.startswith("django."):
        return True
    is_sqlite = connections[DEFAULT_DB_ALIAS].vendor == "sqlite"
    return is_sqlite and isinstance(holder, models.UUIDField | models.DateTimeField)


def _holder(field: Any) -> Any:
    """The field that says how a value is stored."""
    return _holder(field.target_field) if field.is_relation else field
