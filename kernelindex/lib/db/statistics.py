"""What PostgreSQL's planner believes about tables that grow within one transaction."""

from collections.abc import Sequence

from django.db import connection, models

# Fewer rows than this are quick under any plan.
_ROWS_THAT_MATTER = 400
# PostgreSQL scales what it believes by a table's size on disk, which serves until the table has grown this much.
_GROWTH_THAT_MATTERS = 10


def refresh_if_outgrown(tables: Sequence[type[models.Model]], added: int) -> None:
    """`added` counts the rows that this transaction has put into the first of the tables.

    Autovacuum does not see them. A planner that takes the tables for empty joins them row by row, for minutes.
    """
    if connection.vendor != "postgresql" or added < _ROWS_THAT_MATTER:
        return
    names = [connection.ops.quote_name(table._meta.db_table) for table in tables]
    with connection.cursor() as cursor:
        cursor.execute("SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [names[0]])
        (believed,) = cursor.fetchone()
        if added > _GROWTH_THAT_MATTERS * believed:
            cursor.execute(f"ANALYZE {', '.join(names)}")
