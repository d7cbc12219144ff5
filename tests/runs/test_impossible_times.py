from dataclasses import replace

import pytest

from runs.catalog.upgrade import derive_again_if_outdated
from runs.catalog.verify import find_differences
from runs.models import CatalogState, Run
from runs.policy.bandwidth import bytes_to_read, is_faster_than_possible, is_shorter_than_a_launch
from runs.publish import publish
from runs.vocabulary.gpus import cpu_named, hardware_named
from runs.vocabulary.mappings.stated import with_statement
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.entries import make_entry, publish_run, stored
from tests.support.primitives import fastest_known, gemm, make_case_entry, publish_case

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


def decode(batch):
    axes = {"batch": batch, "context": 4096, "heads": 32, "kv_heads": 8, "head_dim": 128, "window": 0}
    return PrimitiveCase("attention-decode", axes, "bf16")


_EXPERTS = {"tokens": 64, "hidden": 7168, "intermediate": 2048, "experts": 256, "top_k": 8, "tp": 1, "ep": 1}


@pytest.mark.parametrize(
    ("case", "latency", "is_held"),
    [
        pytest.param(decode(64), 353_573, False, id="near the floor"),
        pytest.param(decode(64), 310_000, False, id="over it by less than the cache holds"),
        pytest.param(decode(64), 250_000, True, id="a cache of keys and values that memory cannot deliver"),
        pytest.param(decode(2), 2_000, False, id="fits in cache"),
        pytest.param(gemm(m=16384, n=16384, k=16384), 1_000_000, False, id="beats the compute floor"),
        pytest.param(gemm(m=32768, n=32768, k=32), 100_000, False, id="only the output is large"),
        pytest.param(PrimitiveCase("moe", _EXPERTS, "bf16"), 100_000, False, id="the routing is not known"),
    ],
)
def test_a_primitives_run_is_held_only_if_no_algorithm_could_read_its_data_in_time(case, latency, is_held):
    entry = make_case_entry(case)
    size = bytes_to_read("other", entry.workload.spec, case)
    assert is_faster_than_possible(latency, size, entry.environment.spec.hardware) is is_held


def test_a_held_run_of_a_primitive_has_no_share_and_is_not_the_fastest_known(db):
    honest, wrong = publish_case(decode(64), 353_573, "Honest"), publish_case(decode(64), 250_000, "Wrong")
    assert (wrong.is_held, wrong.floor_share) == (True, None)
    assert fastest_known(decode(64)).best == honest


def test_the_hold_follows_the_primitive_that_a_run_is_shown_with(db):
    def stating(entry, case):
        return replace(entry, workload=with_statement(entry.workload, case))

    first, second = (make_entry(250_000, name, family="other", dtype="bf16") for name in ("First", "Second"))
    publish([first])
    publish([stating(first, decode(64))])
    publish([second])
    assert (len(Run.objects.held_for_review()), list(find_differences())) == (2, [])
    publish([stating(first, decode(16))])
    assert (len(Run.objects.held_for_review()), list(find_differences())) == (0, [])
