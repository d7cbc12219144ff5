import pytest
from django.db import connection

from kernelindex.lib.db import statistics
from runs.publish import publish
from tests.support.entries import make_entry, publish_run, then_an_empty_database


def believed_runs():
    with connection.cursor() as cursor:
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'runs_run'")
        return cursor.fetchone()[0]


@pytest.mark.postgresql
def test_postgresql_learns_of_an_import_that_dwarfs_what_it_took_for_the_catalog(db, monkeypatch):
    monkeypatch.setattr(statistics, "_ROWS_THAT_MATTER", 2)
    with then_an_empty_database():
        publish_run()
    connection.cursor().execute("ANALYZE runs_run")
    assert believed_runs() == 0
    publish(make_entry(size=size) for size in range(1, 4))
    assert believed_runs() == 3
    publish(make_entry(size=size) for size in range(4, 7))
    assert believed_runs() == 3
