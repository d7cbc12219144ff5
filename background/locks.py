"""Named locks that all processes of a site share, and that a process gives up by dying."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from django.conf import settings
from django.db import Error as DatabaseFailure
from django.db import connection

# Otherwise the server would keep the lock of a machine that lost power for two hours.
_NOTICE_DEAD_PEERS = "SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6"


def exclusive(name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
    """Yields whether the lock was taken. With `wait`, it always is."""
    digest = hashlib.sha256(name.encode()).digest()[:8]
    if connection.vendor == "sqlite":
        return _file_lock(digest.hex(), wait)
    return _advisory_lock(int.from_bytes(digest, signed=True), wait)


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[bool]:
    path = settings.DATA_DIR / f"{name}.lock"
    while True:
        with path.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                break
            # The holder before us removed this file, so locking it excludes nobody.
            if os.fstat(file.fileno()).st_nlink == 0:
                continue
            try:
                yield True
            finally:
                path.unlink(missing_ok=True)
            return
    yield False


@contextmanager
def _advisory_lock(number: int, wait: bool) -> Iterator[bool]:
    with connection.cursor() as cursor:
        cursor.execute(_NOTICE_DEAD_PEERS)
        cursor.execute("SELECT pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", [number])
        is_taken = wait or cursor.fetchone()[0]
    try:
        yield is_taken
    finally:
        if is_taken:
            # A lost connection has released the lock already, and the first error is the one to report.
            with suppress(DatabaseFailure), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [number])
