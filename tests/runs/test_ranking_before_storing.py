import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.catalog.verify import find_differences
from runs.models import Run
from runs.publish import publish
from tests.support.entries import make_entry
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
