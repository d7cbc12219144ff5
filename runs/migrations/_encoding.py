"""The operation of the migration `compact_storage`.

AlterField would rewrite a table once for each field, and knows nothing of the encodings. This rewrites each table once.
"""

from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction
from django.db.migrations.operations.base import Operation

from kernelindex.lib.db.digests import DigestField
from kernelindex.lib.db.encoded_text import EncodedTextField
from runs.models.packed_text import PackedTextField, pack

_BATCH_SIZE = 500
# `digest_bytes`, in SQL.
DIGEST_BYTES_IN_SQL = """CASE
    WHEN length({column}) = 71 AND {column} ~ '^sha256:[0-9a-f]+$' THEN decode(substr({column}, 8), 'hex')
    WHEN {column} = '' THEN ''::bytea
    ELSE decode(repeat('ff', 32), 'hex') || convert_to({column}, 'UTF8') END"""


class EncodeColumns(Operation):
    reversible = False
    reduces_to_sql = False

    def __init__(self, fields: dict[str, dict[str, Any]]) -> None:
        """By model and name, the fields that replace today's."""
        self.fields = fields

    def describe(self) -> str:
        return "Store digests as bytes, and compress manifests"

    def state_forwards(self, app_label: str, state: Any) -> None:
        for model, fields in self.fields.items():
            state.models[app_label, model].fields.update({name: field.clone() for name, field in fields.items()})
        state.reload_models([(app_label, model) for model in self.fields])

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        connection = schema_editor.connection
        tables = [model for model in to_state.apps.get_models() if _fields(model, EncodedTextField)]
        if connection.vendor == "postgresql":
            _encode_on_postgresql(tables, schema_editor)
        else:
            _encode_on_sqlite(tables, from_state.apps, schema_editor)
        if to_state.apps.get_model(app_label, "Run").objects.using(connection.alias).exists():
            # It cannot run inside a transaction. If it fails, as on a full disk, the migration still stands.
            transaction.on_commit(lambda: _vacuum(tables, connection), connection.alias, robust=True)


def _vacuum(tables: Iterable[Any], connection: Any) -> None:
    """SQLite's file shrinks. PostgreSQL gets back the statistics and the visibility map that a rewrite discards."""
    names = ", ".join(model._meta.db_table for model in tables)
    with connection.cursor() as cursor:
        cursor.execute(f"VACUUM ANALYZE {names}" if connection.vendor == "postgresql" else "VACUUM")


def _fields(model: Any, kind: type[EncodedTextField]) -> list[Any]:
    """With the foreign keys to such a field."""
    return [field for field in model._meta.concrete_fields if isinstance(_stored_as(field), kind)]


def _stored_as(field: Any) -> Any:
    return field.target_field if field.is_relation else field


def _encode_on_sqlite(tables: Iterable[Any], former_apps: Any, editor: Any) -> None:
    for kind in (DigestField, PackedTextField):
        editor.connection.connection.create_function(f"as_{kind.__name__}", 1, _sqlite_function(kind.encode))
    for model in tables:
        table, fields = model._meta.db_table, _fields(model, EncodedTextField)
        # Guards are installed again after every migration.
        editor.execute(f"DROP TRIGGER IF EXISTS {table}_no_update")
        assignments = ", ".join(
            f'"{field.column}" = as_{type(_stored_as(field)).__name__}(CAST("{field.column}" AS BLOB))'
            for field in fields
        )
        editor.execute(f"UPDATE {table} SET {assignments}")
        # To alter any one column, SQLite makes the whole table anew from its model. A key would take others along.
        altered = min(fields, key=lambda field: field.primary_key)
        former = former_apps.get_model(model._meta.label)._meta.get_field(altered.name)
        editor.alter_field(model, former, altered)


def _sqlite_function(encode: Callable[[str], bytes]) -> Callable[[bytes | None], bytes | None]:
    def encoded(stored: bytes | None) -> bytes | None:
        try:
            return None if stored is None else encode(stored.decode())
        except UnicodeDecodeError:
            # Damaged before now. It stays as it is, for `verify_catalog` to list.
            return stored

    return encoded


def _encode_on_postgresql(tables: list[Any], editor: Any) -> None:
    # A key and those that point to it must have one type, so their constraints come off until all have changed.
    lifted = [constraint for model in tables for constraint in _lift_constraints(model, editor)]
    for model in tables:
        _rewrite(model, editor)
    for statement in lifted:
        editor.execute(statement)


def _lift_constraints(model: Any, editor: Any) -> list[str]:
    """Drops what stands in the way or is no longer wanted. Returns the statements that put the former back."""
    table, connection = model._meta.db_table, editor.connection
    by_column = {field.column: field for field in model._meta.concrete_fields}
    encoded, restoring = _fields(model, EncodedTextField), []
    editor.execute(f"DROP TRIGGER IF EXISTS {table}_no_update ON {table}")
    with connection.cursor() as cursor:
        constraints = connection.introspection.get_constraints(cursor, table)
    for name, found in constraints.items():
        field = by_column.get(found["columns"][0]) if found["columns"] else None
        if field and found["foreign_key"] and (field in encoded or not field.db_constraint):
            editor.execute(f'ALTER TABLE {table} DROP CONSTRAINT "{name}"')
            if field.db_constraint:
                target = '{} ("{}")'.format(*found["foreign_key"])
                restoring.append(
                    f'ALTER TABLE {table} ADD CONSTRAINT "{name}" FOREIGN KEY ("{field.column}") '
                    f"REFERENCES {target} DEFERRABLE INITIALLY DEFERRED"
                )
        # Django names the indexes that it makes by itself after their table. The second one on text is for LIKE.
        elif field and found["index"] and name.startswith(f"{table}_"):
            is_unwanted = not field.db_index and not field.unique
            if is_unwanted or (field in encoded and name.endswith("_like")):
                editor.execute(f'DROP INDEX "{name}"')
    return restoring


def _rewrite(model: Any, editor: Any) -> None:
    table = model._meta.db_table
    values = {
        field.column: DIGEST_BYTES_IN_SQL.format(column=f'"{field.column}"') for field in _fields(model, DigestField)
    }
    if packed := [field.column for field in _fields(model, PackedTextField)]:
        values |= _pack_aside(table, model._meta.pk.column, packed, editor)
    changes = ", ".join(f'ALTER COLUMN "{column}" TYPE bytea USING {value}' for column, value in values.items())
    editor.execute(f"ALTER TABLE {table} {changes}")
    if packed:
        editor.execute(f"DROP FUNCTION {', '.join(f'packed_{column}' for column in packed)}; DROP TABLE packed")


def _pack_aside(table: str, key: str, columns: list[str], editor: Any) -> dict[str, str]:
    """Fills a table with the packed values, and returns the SQL that fetches each. USING allows no subquery."""
    editor.execute(f'CREATE UNLOGGED TABLE packed (key text COLLATE "C", {", ".join(f"{c} bytea" for c in columns)})')
    with editor.connection.cursor() as cursor:
        cursor.execute(f'DECLARE unpacked CURSOR FOR SELECT "{key}"::text, {", ".join(columns)} FROM {table}')
        while rows := cursor.execute(f"FETCH {_BATCH_SIZE} FROM unpacked").fetchall():
            with editor.connection.wrap_database_errors, cursor.copy("COPY packed FROM STDIN") as copy:
                for row_key, *texts in rows:
                    copy.write_row([row_key, *map(pack, texts)])
        cursor.execute("CLOSE unpacked")
    editor.execute("ALTER TABLE packed ADD PRIMARY KEY (key)")
    for column in columns:
        lookup = f'SELECT {column} FROM packed WHERE key = $1 COLLATE "C"'
        editor.execute(f"CREATE FUNCTION packed_{column}(text) RETURNS bytea STABLE LANGUAGE sql AS '{lookup}'")
    return {column: f'packed_{column}("{key}"::text)' for column in columns}
