"""How long this thread waits for a lock that another writer holds, alike on both databases."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import OperationalError
from django.db import connection as default_connection
from django.db.backends.signals import connection_created
from django.dispatch import receiver

_LOCK_NOT_AVAILABLE = "55P03"
_SQLITE_TRY_MILLISECONDS = 100
_SQLITE_PAUSE_SECONDS = 0.02
_thread = threading.local()


def wait_for_locks(seconds: float) -> None:
    """From here on, also after the thread has connected anew."""
    if seconds == getattr(_thread, "seconds", None):
        return
    _thread.seconds = seconds
    if default_connection.connection is not None:
        # A connection that has died is replaced before its next use.
        with suppress(default_connection.Database.Error):  # type: ignore[attr-defined]
            _apply(default_connection)


@receiver(connection_created)
def _apply(connection: Any, **signal: Any) -> None:
    if not hasattr(_thread, "seconds"):
        return
    if connection.vendor != "sqlite":
        connection.connection.execute(f"SET lock_timeout = {round(1000 * _thread.seconds)}")
        return
    connection.connection.execute(f"PRAGMA busy_timeout = {_SQLITE_TRY_MILLISECONDS}")
    if _try_until_unlocked not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _try_until_unlocked)


def _try_until_unlocked(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    """While SQLite itself waits, any thread that collects an old cursor of this connection has to wait with it."""
    deadline = time.monotonic() + _thread.seconds
    while True:
        try:
            return execute(sql, params, many, context)
        except OperationalError as error:
            if many or not is_lock_timeout(error) or time.monotonic() > deadline or _is_told_not_to_wait(context):
                raise
        time.sleep(_SQLITE_PAUSE_SECONDS)


def _is_told_not_to_wait(context: Any) -> bool:
    [milliseconds] = context["connection"].connection.execute("PRAGMA busy_timeout").fetchone()
    return not milliseconds


def is_lock_timeout(error: BaseException | None) -> bool:
    """Also of an error that was raised while one was being handled."""
    if error is None:
        return False
    is_busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
    is_timeout = getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE
    return is_busy or is_timeout or is_lock_timeout(error.__cause__ or error.__context__)
