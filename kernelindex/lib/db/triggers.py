"""Database triggers. Install them after every migration: SQLite drops a table's triggers when it alters the table."""

from collections.abc import Sequence

from django.db import connections, models, transaction

_REFUSAL = "published records never change"
_REFUSING_FUNCTION = f"""
    CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation'; END $$
"""
# PostgreSQL respells a definition, so it cannot be compared with ours. The trigger's comment is a hash of both.
_COMMENT_AND_HASH = """
    SELECT obj_description(oid, 'pg_trigger'),
        md5(%s || pg_get_triggerdef(oid) || pg_get_functiondef(tgfoid) || tgenabled::text)
    FROM pg_trigger WHERE tgname = %s AND tgrelid = %s::regclass
"""


def install_on_sqlite(using: str, name: str, definition: str) -> None:
    """Writes only if the trigger is missing or differs, so that starting a command does not wait for an import."""
    statement = f"CREATE TRIGGER {name} {definition}"
    with connections[using].cursor() as cursor:
        cursor.execute("SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND sql = %s", [statement])
        if cursor.fetchone():
            return
        with transaction.atomic(using):
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}")
            cursor.execute(statement)


def install_on_postgresql(using: str, name: str, table: str, function: str, trigger: str) -> None:
    """The same, given the statements that create the trigger and its function."""
    with connections[using].cursor() as cursor:
        cursor.execute(_COMMENT_AND_HASH, [function + trigger, name, table])
        if any(comment == expected for comment, expected in cursor.fetchall()):
            return
        with transaction.atomic(using):
            cursor.execute(f"{function}; DROP TRIGGER IF EXISTS {name} ON {table}; {trigger}")
            cursor.execute(_COMMENT_AND_HASH, [function + trigger, name, table])
            _, expected = cursor.fetchone()
            cursor.execute(f"COMMENT ON TRIGGER {name} ON {table} IS '{expected}'")


def guard(model: type[models.Model], columns: Sequence[str], using: str) -> None:
    """Refuse to delete this model's rows, or to change these columns, whoever asks."""
    connection, table = connections[using], model._meta.db_table
    if table not in connection.introspection.table_names():
        return
    on_postgresql = connection.vendor == "postgresql"
    differs = "IS DISTINCT FROM" if on_postgresql else "IS NOT"
    changed = " OR ".join(f'OLD."{column}" {differs} NEW."{column}"' for column in columns)
    for action, condition in (("update", f"WHEN ({changed})"), ("delete", "")):
        name, when = f"{table}_no_{action}", f"BEFORE {action} ON {table} FOR EACH ROW {condition}"
        if on_postgresql:
            trigger = f"CREATE TRIGGER {name} {when} EXECUTE FUNCTION refuse_change()"
            install_on_postgresql(using, name, table, _REFUSING_FUNCTION, trigger)
        else:
            install_on_sqlite(using, name, f"{when} BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END")
