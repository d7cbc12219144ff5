import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.db import OperationalError
from django.db.utils import ConnectionHandler

from kernelindex.environment import database_from
from kernelindex.lib.db import lock_waits


@pytest.fixture
def database(tmp_path):
    return database_from("", tmp_path)


@pytest.fixture
def first_writer(database):
    with closing(sqlite3.connect(database["NAME"], check_same_thread=False)) as first:
        first.executescript("PRAGMA journal_mode=WAL; CREATE TABLE writers (name)")
        first.execute("INSERT INTO writers VALUES ('first')")
        yield first


@pytest.fixture
def write_second(database, django_db_blocker):
    def write(seconds):
        lock_waits.wait_for_locks(seconds)
        with closing(ConnectionHandler({"default": database})["default"]) as connection, connection.cursor() as cursor:
            cursor.execute("INSERT INTO writers VALUES ('second')")

    with django_db_blocker.unblock(), ThreadPoolExecutor(1) as pool:
        yield lambda seconds: pool.submit(write, seconds).result()


def test_a_web_thread_waits_for_sqlite_outside_it_and_writes_once_the_lock_is_free(
    first_writer, write_second, monkeypatch
):
    """Inside SQLite, it would stop whichever thread collects garbage."""
    # The first writer finishes only while the second pauses.
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: first_writer.commit())
    monkeypatch.setattr(lock_waits, "time", clock)
    write_second(seconds=30)
    assert first_writer.execute("SELECT name FROM writers").fetchall() == [("first",), ("second",)]


def test_a_web_thread_gives_up_once_its_time_is_over(first_writer, write_second):
    with pytest.raises(OperationalError) as raised:
        write_second(seconds=0)
    assert lock_waits.is_lock_timeout(raised.value)
