"""The two ways to hold the catalog still."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F
from django.db.models.functions import Greatest

from runs.catalog_facts import changing_facts
from runs.models import CatalogState


@contextmanager
def writing() -> Iterator[None]:
    """One atomic write to the catalog. Writers take turns; readers carry on and see all of it or none."""
    # From the clock, so that a catalog that was restored from a backup never reuses a version that a process has seen.
    version = Greatest(F("version") + 1, time.time_ns() // 1000)
    with transaction.atomic(), changing_facts():
        # An UPDATE locks the row on both databases, which select_for_update does not.
        while not CatalogState.objects.update(version=version):
            CatalogState.objects.bulk_create([CatalogState(id=1)], ignore_conflicts=True)
        yield


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same catalog, and no writer has to wait. It may be nested."""
    connection.ensure_connection()
    if connection.in_atomic_block or (connection.vendor == "sqlite" and connection.connection.in_transaction):
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # atomic() would begin IMMEDIATE and so take SQLite's write lock.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
