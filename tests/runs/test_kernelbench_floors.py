"""KernelBench's published timings against the shipped counts of its modules."""

from types import SimpleNamespace

import pytest

from runs.policy.roofline import floor_of
from runs.policy.work import work_of, work_of_module
from runs.vocabulary.kernelbench_counts import counts_of
from runs.vocabulary.mappings import case_of
from tests.support import needs
from tests.support.kernelbench import published_entries, read


def modal_eager(problem, entries=None):
    start = f"H100_Modal/torch/{problem}_"
    return next(entry for entry in entries or published_entries() if entry.run.external_id.startswith(start))


def work(entry):
    return work_of(entry.workload, entry.operation)


def floor(entry):
    return floor_of(work(entry), entry.environment.spec.hardware.name)


def share(entry):
    return floor(entry).ns / entry.run.spec.timing.primary_ns


def with_tensors(entry, **changes):
    spec = entry.workload.spec
    tensors = {name: tensor.model_copy(update=changes) for name, tensor in spec.tensors.items()}
    workload = entry.workload.model_copy(update={"spec": spec.model_copy(update={"tensors": tensors})})
    return SimpleNamespace(workload=workload, operation=entry.operation, environment=entry.environment)


def test_a_square_product_is_compute_bound_at_the_fp32_peak():
    entry = modal_eager("level1/1")
    assert (work(entry).flops, work(entry).bytes) == ({"fp32": 137_438_953_472}, 201_326_592)
    assert (floor(entry).bound, round(share(entry), 2)) == ("compute", 0.77)


def test_relu_reads_and_writes_its_tensor_once():
    entry = modal_eager("level1/19")
    assert (work(entry).flops, work(entry).bytes) == ({}, 12_884_901_888)
    assert (floor(entry).bound, round(share(entry), 2)) == ("memory", 0.9)


def test_convolutions_run_at_the_tf32_peak_and_products_beside_them_at_fp32():
    assert work(modal_eager("level1/71")).flops.keys() == {"tf32"}
    assert work(modal_eager("level3/9")).flops.keys() == {"tf32", "fp32"}


def test_every_published_timing_has_a_floor_and_none_beats_it():
    entries = published_entries()
    assert len({entry.operation.digest for entry in entries}) >= 240
    assert [entry.run.external_id for entry in entries if share(entry) > 1] == []


def test_a_problem_that_was_edited_later_has_the_floor_of_the_revision_that_was_timed():
    entries = read(needs.clone("KERNELBENCH_CHECKOUT"), ref="423217d").entries.values()
    assert len(entries) == 1000
    assert [entry.run.external_id for entry in entries if share(entry) > 1] == []
    assert work(modal_eager("level1/97", entries)).flops == {"fp16": 2**40}


def test_another_precision_has_its_own_bytes_and_peak():
    entry = modal_eager("level3/9")
    half = work(with_tensors(entry, dtype="bf16"))
    assert (half.flops, half.bytes) == ({"bf16": work(entry).total_flops}, work(entry).bytes // 2)
    assert floor(with_tensors(entry, dtype="fp64")) is None


@pytest.mark.parametrize("changes", [{"shape": [4096, 64]}, {"dtype": "fp8_e4m3"}, {"dtype": "int32"}])
def test_inputs_that_are_not_the_counted_ones_get_no_work(changes):
    assert work(with_tensors(modal_eager("level1/1"), **changes)) is None


def test_only_the_very_same_computations_are_primitives():
    mapped = {
        entry.operation.label("problem"): case.key
        for entry in published_entries()
        if (case := case_of(entry.workload, entry.operation))
    }
    assert mapped == {
        "1": "gemm/forward/fp32//4096,4096,4096",
        **dict.fromkeys(["2", "16", "17", "18"], "gemm/forward/fp32//2048,4096,8192"),
        "4": "gemm/forward/fp32//2048,1,1048576",
        "6": "gemm/forward/fp32//256,256,524288",
        "7": "gemm/forward/fp32//32768,32768,64",
        "8": "gemm/forward/fp32//8205,5921,2949",
        "9": "gemm/forward/fp32//32768,32768,32",
        "10": "gemm/forward/fp32//16384,768,2048",
        "11": "gemm/forward/fp32//1048576,768,256",
        "23": "softmax/forward/fp32//4096,393216",
        "40": "layernorm/forward/fp32//16,4194304",
        "95": "cross-entropy/forward/fp32//32768,4096",
    }


def test_the_formulas_of_primitives_agree_with_pytorchs_counts():
    for entry in published_entries():
        if case_of(entry.workload, entry.operation):
            counted = work_of_module(*counts_of(entry.workload.spec, entry.operation))
            # The formula of cross-entropy leaves out the targets.
            assert (work(entry).flops, work(entry).bytes) == (counted.flops, pytest.approx(counted.bytes, rel=1e-3))
