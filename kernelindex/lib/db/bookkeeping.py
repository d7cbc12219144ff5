import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import DatabaseError, connection, transaction

logger = logging.getLogger(__name__)


@contextmanager
def bookkeeping() -> Iterator[None]:
    """For a write that a read makes in passing. It is dropped if the disk is full, or SQLite has another writer."""
    # Only ever a savepoint: SQLite would refuse a new transaction before the block had begun.
    savepoint = transaction.atomic() if connection.in_atomic_block else nullcontext()
    try:
        with _not_waiting(), savepoint:
            yield
    except DatabaseError as error:
        logger.warning("A read goes on without its bookkeeping: %s", error)


@contextmanager
def _not_waiting() -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 0")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
