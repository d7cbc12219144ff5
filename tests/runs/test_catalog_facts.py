"""Facts that a process keeps are never older than the catalog."""

import pytest
from django.db import connection, transaction

from runs.catalog.transactions import writing
from runs.catalog_facts import reading_facts, until_next_change, until_next_write, until_next_write_up_to
from runs.models import CatalogState, Run
from sources.models import Import
from tests.support.entries import publish_run

pytestmark = pytest.mark.django_db


@until_next_write
def runs_slower_than(latency_ns):
    return Run.objects.filter(latency_ns__gt=latency_ns).count()


@until_next_write
def sample_size():
    return CatalogState.objects.get().sample_size


@until_next_write_up_to(5, size_of=len)
def copies_of_count(times):
    return [Run.objects.count()] * times


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def test_a_fact_is_worked_out_once_and_again_after_a_write(committing, django_assert_num_queries):
    publish_run(100_000)
    with committing():
        assert (runs_slower_than(0), runs_slower_than(200_000)) == (1, 0)
    with django_assert_num_queries(2):
        assert (runs_slower_than(0), runs_slower_than(200_000)) == (1, 0)
    publish_run(300_000, "Other")
    assert (runs_slower_than(0), runs_slower_than(200_000)) == (2, 1)


def test_large_facts_are_kept_only_up_to_their_total_size(committing, django_assert_num_queries):
    with committing():
        copies_of_count(2), copies_of_count(3)
    with django_assert_num_queries(1), reading_facts():
        copies_of_count(2), copies_of_count(3)
    with committing():
        copies_of_count(4)
    with django_assert_num_queries(2), reading_facts():
        assert (copies_of_count(4), copies_of_count(3)) == ([0] * 4, [0] * 3)


def test_what_was_read_of_a_write_that_was_rolled_back_is_not_kept(committing):
    with committing(), transaction.atomic():
        publish_run(300_000)
        assert runs_slower_than(200_000) == 1
        transaction.set_rollback(True)
    publish_run(100_000)
    assert runs_slower_than(200_000) == 0


def test_what_was_read_halfway_through_a_write_is_not_kept(committing):
    with committing(), writing():
        assert sample_size() == 0
        CatalogState.objects.update(sample_size=5)
    assert sample_size() == 5


@pytest.mark.any_database
def test_a_catalog_that_went_back_to_a_backup_does_not_reuse_a_version():
    publish_run(100_000)
    versions = set()
    for _ in range(2):
        with transaction.atomic():
            with writing():
                versions.add(CatalogState.objects.get().version)
            transaction.set_rollback(True)
    assert len(versions) == 2


def test_a_block_that_only_reads_asks_for_the_version_once(committing, django_assert_num_queries):
    publish_run(100_000)
    with committing():
        runs_slower_than(0)
    with django_assert_num_queries(1), reading_facts():
        assert (runs_slower_than(0), runs_slower_than(0)) == (1, 1)
    publish_run(300_000, "Other")
    with reading_facts():
        assert runs_slower_than(0) == 2


@until_next_change
def unfinished_imports():
    return Import.objects.unfinished().count()


def test_a_fact_about_a_watched_table_is_kept_until_that_changes(committing, django_assert_num_queries):
    with committing():
        unfinished_imports()
    with django_assert_num_queries(1):
        assert unfinished_imports() == 0
    Import.objects.create(source="liger", origin="command", state="running")
    # On PostgreSQL, the stamp changes as a transaction commits.
    connection.check_constraints()
    assert unfinished_imports() == 1
