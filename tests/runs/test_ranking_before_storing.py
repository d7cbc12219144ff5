import random
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.catalog.lifecycle import retract
from runs.catalog.verify import find_differences
from runs.manifests.provenance import Provenance
from runs.models import FastestKnown, Run
from runs.publish import publish
from runs.vocabulary.mappings.stated import with_statement
from tests.support.entries import make_entry, stored
from tests.support.primitives import gemm, make_case_entry

pytestmark = pytest.mark.django_db


def test_rivals_that_arrive_together_are_written_once_also_at_the_end_of_a_batch(monkeypatch):
    monkeypatch.setattr("kernelindex.lib.batches.BATCH_SIZE", 2)
    entries = [make_entry(1000 * place, f"Kernel {place}", size=size) for size in (8, 16) for place in (3, 1, 2)]
    with CaptureQueriesContext(connection) as queries:
        publish(entries)
    updates = ('UPDATE "runs_run"', 'UPDATE "runs_comparisongroup"')
    assert not [query for query in queries if any(update in query["sql"] for update in updates)]
    assert sorted(Run.objects.values_list("rank", "latency_ns")) == sorted([(1, 1000), (2, 2000), (3, 3000)] * 2)


@pytest.mark.parametrize("seed", range(2))
def test_however_runs_fall_into_batches_the_catalog_is_what_a_rebuild_gives(monkeypatch, seed):
    monkeypatch.setattr("kernelindex.lib.batches.BATCH_SIZE", 3)
    pick = random.Random(seed).choice
    entries = [
        make_case_entry(
            gemm(m=pick([8, 16, 32])),
            pick([1000, 1010, 2000]),
            pick("ABC"),
            timer=pick(["cuda_events", "cupti"]),
            observed=f"2026-01-{day:02}T00:00:00.000Z",
            status=pick(["passed", "passed", "incorrect_numerical"]),
            external_id=pick([None, None, "one", "two"]),
        )
        for day in range(1, 17)
    ]
    publish(entries[:10])
    publish(entries[6:])
    monkeypatch.undo()
    assert Run.objects.count() == 16
    assert not list(find_differences())


def submitted(case, *args, **kwargs):
    return make_case_entry(case, *args, provenance=Provenance(owner="someone", licence="CC0-1.0"), **kwargs)


def test_a_new_group_shares_its_shape_with_a_stored_one_in_which_every_run_failed():
    publish([make_case_entry(gemm(), status="runtime_error", operation="Another source's GEMM")])
    publish([make_case_entry(gemm())])
    assert list(find_differences()) == []


def test_a_retracted_run_may_be_sent_again_along_with_a_new_shape():
    first = submitted(gemm(8))
    publish([first])
    retract(stored(first), "Wrong")
    publish([first, submitted(gemm(16))])
    assert FastestKnown.objects.count() == 2
    assert list(find_differences()) == []


def test_the_site_may_take_over_a_workload_that_an_earlier_batch_brought(monkeypatch):
    monkeypatch.setattr("kernelindex.lib.batches.BATCH_SIZE", 1)
    sites = make_case_entry(gemm(8), name="The site's")
    sites = replace(sites, workload=with_statement(sites.workload, gemm(32)))
    publish([submitted(gemm(8)), submitted(gemm(16)), sites])
    monkeypatch.undo()
    assert {row.case_key for row in FastestKnown.objects.all()} == {gemm(16).key, gemm(32).key}
    assert list(find_differences()) == []


def test_a_workload_may_leave_a_case_in_the_write_that_brings_another_group_of_it():
    first = submitted(gemm(8))
    publish([first])
    corrected = replace(first, workload=with_statement(first.workload, gemm(16)))
    publish([corrected, submitted(gemm(8), status="runtime_error", operation="Another GEMM")])
    assert FastestKnown.objects.get().case == gemm(16)
    assert list(find_differences()) == []
