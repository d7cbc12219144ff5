from dataclasses import replace
from itertools import permutations

import pytest
from django.db import DatabaseError, connection, transaction
from django.test.utils import CaptureQueriesContext

from runs.catalog.lifecycle import restore, retract
from runs.catalog.verify import find_differences
from runs.manifests.entry import InconsistentEntry
from runs.manifests.provenance import Provenance
from runs.models import ComparisonGroup, Operation, Run, RunEvent
from runs.models.manifests import SHARED_MANIFESTS
from runs.publish import Outcome, publish
from tests.support.entries import SOURCE, fresh, make_entry, publish_run, stored
from tests.support.kernelbench import expected_runs, published_entries

pytestmark = pytest.mark.django_db


def timed_in(month, latency, **changes):
    return make_entry(latency, external_id="host/kernel", observed=f"2026-{month:02}-01T00:00:00Z", **changes)


def test_the_published_kernelbench_runs_get_their_known_ranks_and_keys():
    publish(published_entries())
    found = Run.objects.values_list("external_id", "digest", "group_id", "rank", "latency_ns")
    fields = ("external_id", "run_digest", "comparison_key", "rank", "mean_ns")
    expected = {tuple(run[name] for name in fields) for run in expected_runs().values() if run["run_digest"]}
    assert len(expected) == 974
    assert set(found) == expected
    assert not Run.objects.filter(faster_than_possible=True).exists()


def test_publishing_twice_adds_nothing():
    entry = make_entry()
    assert publish([entry, entry]) == Outcome(published=1, unchanged=1)
    before = list(Run.objects.values())
    assert publish([entry]) == Outcome(unchanged=1)
    assert list(Run.objects.values()) == before


def test_a_later_entry_completes_a_missing_project():
    entry = published_entries()[0]
    publish([replace(entry, project=None)])
    publish([entry])
    assert stored(entry).implementation.project.name == "PyTorch"


def test_a_failure_part_way_publishes_nothing():
    def entries():
        yield from (make_entry(1000 + number) for number in range(501))
        raise OSError

    with pytest.raises(OSError):
        publish(entries())
    assert not Run.objects.exists()
    assert not Operation.objects.exists()


def test_queries_do_not_grow_with_the_number_of_runs():
    def queries(operation, count):
        with CaptureQueriesContext(connection) as captured:
            publish([make_entry(1000 * (n + 1), str(n), operation=operation) for n in range(count)])
        return len(captured)

    queries("Warm-up", 1)
    # Rows that change in the same columns share a statement, and there are only a few such sets.
    assert queries("Many", 200) <= queries("Few", 2) + 6


def test_manifests_that_do_not_name_each_other_make_no_entry():
    with pytest.raises(InconsistentEntry, match="workloadDigest"):
        replace(make_entry(), workload=make_entry(size=1).workload)


def test_only_passed_and_measured_runs_are_ranked():
    runs = [publish_run(1, status="incorrect_numerical"), publish_run(None), publish_run(9000)]
    assert [fresh(run).rank for run in runs] == [None, None, 1]
    assert ComparisonGroup.objects.count() == 1


@pytest.mark.parametrize(("harness", "ranks"), [("kernelindex-runner", [1, 1]), ("Other", [1, 2])])
def test_only_our_own_harness_ties_close_runs(harness, ranks):
    runs = [publish_run(latency, harness=harness) for latency in (1000, 1010)]
    assert [fresh(run).rank for run in runs] == ranks


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_newest_measurement_stands_whatever_the_import_order(order):
    entries = [timed_in(1, 100_000), timed_in(2, 300_000), timed_in(3, 200_000)]
    for index in order:
        publish([entries[index]])
    first, second, third = map(stored, entries)
    assert (first.superseded_by, second.superseded_by, third.superseded_by) == (second.id, third.id, None)
    assert (third.supersedes, first.rank, second.rank, third.rank) == (second.id, None, None, 1)


def test_only_a_newer_run_counts_as_superseding():
    publish([timed_in(2, 100_000)])
    assert publish([timed_in(1, 200_000)]) == Outcome(published=1)
    assert publish([timed_in(3, 300_000)]) == Outcome(published=1, superseded=1)


@pytest.mark.parametrize(
    "other", [{"source": SOURCE.model_copy(update={"slug": "other"})}, {"provenance": Provenance(owner="someone")}]
)
def test_another_source_or_owner_supersedes_nothing(other):
    publish([timed_in(1, 100_000), timed_in(2, 200_000, **other)])
    assert Run.objects.listed().count() == 2


def test_an_undated_file_given_twice_is_published_once():
    undated = Provenance(undated=True)
    publish([timed_in(1, 100_000, provenance=undated)])
    assert publish([timed_in(2, 100_000, provenance=undated)]) == Outcome(unchanged=1)
    assert publish([timed_in(3, 101_000, provenance=undated)]) == Outcome(published=1, superseded=1)


def test_retracting_the_leader_moves_the_next_run_up_until_it_is_restored():
    leader, second = publish_run(100_000, "A"), publish_run(200_000, "B", observed="2026-02-01T00:00:00Z")
    assert retract(leader, "Timed the wrong kernel")
    assert not retract(leader, "Again")
    assert (fresh(leader).rank, fresh(leader).record_at, fresh(second).rank) == (None, None, 1)
    assert fresh(second).record_at == second.observed_at
    publish([leader.to_entry()])
    assert fresh(leader).retraction.reason == "Timed the wrong kernel"
    assert restore(leader, "It was the right one")
    assert (fresh(leader).rank, fresh(second).rank, fresh(second).record_at) == (1, 2, None)
    assert list(find_differences()) == []


def test_a_retraction_needs_a_reason():
    with pytest.raises(ValueError, match="reason"):
        retract(publish_run(), "  ")


@pytest.mark.parametrize("statement", ["UPDATE {} SET spec = '{{}}'", "DELETE FROM {}"])
@pytest.mark.parametrize("model", [Run, *SHARED_MANIFESTS])
def test_the_database_refuses_to_alter_or_delete_a_spec(model, statement):
    publish(published_entries()[:1])
    with pytest.raises(DatabaseError, match="never change"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement.format(model._meta.db_table))


def test_the_database_refuses_to_rewrite_history():
    retract(publish_run(), "Wrong")
    with pytest.raises(DatabaseError, match="never change"), transaction.atomic():
        RunEvent.objects.update(reason="Right")
