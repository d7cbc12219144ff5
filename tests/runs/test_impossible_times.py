import pytest

from runs.catalog.upgrade import derive_again_if_outdated
from runs.models import CatalogState, Run
from runs.policy.bandwidth import is_shorter_than_a_launch
from runs.vocabulary.gpus import cpu_named, hardware_named
from tests.support.entries import publish_run, stored

pytestmark = pytest.mark.any_database


@pytest.mark.parametrize("gpu", ["NVIDIA H100 PCIe", "Intel(R) Arc(TM) A380 Graphics", "Some new card"])
def test_a_time_below_any_launch_is_held_whatever_the_gpu_and_the_workload(db, gpu):
    honest = publish_run(500, "Honest", gpu=gpu, family="other")
    wrong = publish_run(499, "Wrong", gpu=gpu, family="other", observed="2026-02-01T00:00:00Z")
    assert (wrong.is_held, wrong.rank, wrong.record_at) == (True, None, None)
    assert list(Run.objects.filter(holds_record=True, rank=1)) == [honest]


@pytest.mark.parametrize(
    "hardware",
    [cpu_named("Apple M2"), *map(hardware_named, ("CPU", "AMD EPYC 9654", "Intel(R) Core(TM) i7-9700K"))],
    ids=lambda hardware: hardware.name,
)
def test_a_cpu_may_be_quicker_than_a_launch(hardware):
    assert not is_shorter_than_a_launch(40, hardware)


def test_an_upgrade_holds_a_stored_run_that_was_ranked(db):
    run = publish_run(10)
    Run.objects.update(faster_than_possible=False, rank=1)
    CatalogState.objects.update(derived_by="an older release")
    derive_again_if_outdated()
    run = stored(run.to_entry())
    assert (run.is_held, run.rank) == (True, None)
