"""One catalog for all the tests of a module."""

from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def shared_catalog(django_db_blocker, fill):
    """Calls `fill`, and rolls back what it stored when the block ends."""
    with django_db_blocker.unblock(), transaction.atomic():
        fill()
        # Checked now, or PostgreSQL would check these rows' deferred foreign keys again after each test.
        connection.check_constraints()
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                # Nothing is committed, so it would go on planning for empty tables.
                cursor.execute("ANALYZE")
        yield
        transaction.set_rollback(True)
