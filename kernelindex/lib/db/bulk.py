"""Writing many rows. Django's own bulk methods spend longer building their SQL than all the rest of an import takes."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models


def insert(model: type[models.Model], rows: Sequence[models.Model]) -> None:
    if not rows:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    table = f'"{meta.db_table}" ({_columns(fields)})'
    values = _prepared(fields, map(attrgetter(*(field.attname for field in fields)), rows))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})", values)


def update(model: type[models.Model], names: Sequence[str], rows: Mapping[Any, Mapping[str, Any]]) -> None:
    """`rows` has the new value of each of these columns, by the row's key."""
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    changed: list[Any] = [meta.get_field(name) for name in names]
    fields, table, key = [*changed, meta.pk], f'"{meta.db_table}"', f'"{meta.pk.column}"'
    values = _prepared(fields, ([*(row[name] for name in names), pk] for pk, row in rows.items()))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            arrays = ", ".join(f"%s::{field.rel_db_type(connection).partition('(')[0]}[]" for field in fields)
            assignments = ", ".join(f'"{field.column}" = new."{field.column}"' for field in changed)
            given = f"unnest({arrays}) AS new ({_columns(fields)})"
            sql = f"UPDATE {table} SET {assignments} FROM {given} WHERE {table}.{key} = new.{key}"
            cursor.execute(sql, list(map(list, zip(*values, strict=True))))
        else:
            assignments = ", ".join(f'"{field.column}" = %s' for field in changed)
            cursor.executemany(f"UPDATE {table} SET {assignments} WHERE {key} = %s", values)


def _columns(fields: Iterable[Any]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _prepared(fields: Sequence[Any], rows: Iterable[Sequence[Any]]) -> list[Any]:
    """PostgreSQL takes every value as it is. SQLite has no type for ids and times."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor == "postgresql":
        return list(rows)
    prepared = [list(row) for row in rows]
    for index, field in enumerate(fields):
        if isinstance(field.target_field if field.is_relation else field, models.UUIDField | models.DateTimeField):
            for row in prepared:
                row[index] = field.get_db_prep_save(row[index], connection)
    return prepared
