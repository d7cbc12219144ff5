"""FLOPs, bytes and floors of primitives, against figures that were worked out apart from the formulas."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.policy.roofline import Roofline, floor_of
from runs.policy.routing import experts_hit
from runs.policy.work import Work, work_of_case
from runs.vocabulary.primitives import PASSES, PRIMITIVES, VARIANTS, PrimitiveCase
from tests.support.primitives import H100, gemm


def case(key):
    return PrimitiveCase.from_key(key)


def roofline(of, latency_ns):
    work = work_of_case(of)
    return Roofline(work, floor_of(work, H100), latency_ns)


def test_a_large_gemm_is_bound_by_compute():
    measured = roofline(gemm(4096), 166_026)
    assert (measured.work.flops, measured.work.bytes) == ({"bf16": 137_438_953_472}, 100_663_296)
    assert (round(measured.share, 2), measured.floor.bound, measured.floor.fits_cache) == (0.84, "compute", False)
    assert round(measured.flops_per_second / 1e12) == 828
    assert measured.work.flops_formula == "2 × 4,096 m × 4,096 n × 4,096 k"


def test_decoding_is_bound_by_memory():
    measured = roofline(case("attention-decode/forward/bf16//64,4096,32,8,128,0"), 353_573)
    assert measured.work.bytes == 2**30 + 2**20
    assert (round(measured.share, 2), measured.floor.bound) == (0.91, "memory")
    assert round(measured.bytes_per_second / 1e9) == 3040


@pytest.mark.parametrize(
    ("key", "flops", "size"),
    [
        ("gemm/forward/fp8//2,4,8", {"fp8": 128}, 16 + 32 + 16),
        ("gemm/forward/nvfp4//2,4,8", {"fp4": 128}, 8 + 16 + 16),
        ("gemm/forward/int4/weights-only/2,4,8", {"bf16": 128}, 32 + 16 + 16),
        ("gemm/backward/fp32//2,4,8", {"fp32": 256}, 128 + 256 + 32),
        ("gemm/full/fp32//2,4,8", {"fp32": 384}, 128 + 256 + 64),
        # Half of 64 pairs, and with a window of 2 a band of 14.
        ("attention-prefill/forward/bf16//1,8,4,2,16,0", {"bf16": 4 * 4 * 32 * 16}, 1024 + 1024 + 1024),
        ("attention-prefill/forward/bf16//1,8,4,2,16,2", {"bf16": 4 * 4 * 14 * 16}, 1024 + 1024 + 1024),
        ("attention-decode/forward/bf16/fp8-kv/1,8,4,2,16,2", {"bf16": 4 * 4 * 2 * 16}, 128 + 128 + 128),
        ("mla-decode/forward/bf16//1,10,2", {"bf16": 2 * 2 * 10 * 1088}, 2304 + 11520 + 2048),
        ("mla-prefill/forward/bf16//1,10,2", {"bf16": 2 * 2 * 50 * 320}, 7680 + 12800 + 5120),
        # One token reads its two experts of the 64, each half as wide on this GPU.
        ("moe/forward/bf16/power-law-1.01/1,8,32,64,2,2,1", {"bf16": 2 * 2 * 3 * 8 * 16}, 16 + 1536 + 16),
        ("swiglu-mlp/forward/bf16//2,4,8", {"bf16": 384}, 16 + 192 + 16),
        ("fused-linear-cross-entropy/full/bf16//2,16,4", {"bf16": 768}, 32 + 256),
        ("rmsnorm/forward/bf16//4,8", {}, 128 + 16),
        ("layernorm/backward/fp32//4,8", {}, 384 + 128),
        ("fused-add-rmsnorm/forward/bf16//4,8", {}, 256 + 16),
        ("swiglu/forward/bf16//4,8", {}, 192),
        ("rope/forward/bf16//4,3,1,8", {}, 512),
        ("cross-entropy/forward/fp32//4,8", {}, 128),
    ],
)
def test_small_cases(key, flops, size):
    work = work_of_case(case(key))
    assert (work.flops, work.bytes) == (flops, size)


def test_what_is_unknown_gives_no_floor():
    assert work_of_case(gemm(dtype="")) is None
    assert work_of_case(case("cross-entropy/backward/fp32//4,8")) is None
    assert floor_of(work_of_case(gemm(dtype="fp8")), "NVIDIA A100 SXM4 80GB") is None
    assert floor_of(work_of_case(gemm()), "An invented GPU") is None


def test_skewed_routing_hits_fewer_experts():
    hit = [experts_hit(case(f"moe/forward/bf16/{code}/64,8,8,256,8,1,1")) for code in ("balanced", "uniform")]
    assert hit == [256, 222]
    assert 170 < experts_hit(case("moe/forward/bf16/power-law-1.01/64,8,8,256,8,1,1")) < 190


@given(
    primitive=st.sampled_from(list(PRIMITIVES.values())),
    pass_name=st.sampled_from(list(PASSES)),
    variant=st.sampled_from(["", *VARIANTS]),
    data=st.data(),
)
def test_more_load_is_never_less_arithmetic_and_work_is_stored_exactly(primitive, pass_name, variant, data):
    axes = {name: data.draw(st.integers(1, 2**40)) for name in primitive.axes}
    small = PrimitiveCase(primitive.slug, axes, "bf16", pass_name, variant)
    large = replace(small, axes=axes | {primitive.size_axis: 2 * axes[primitive.size_axis]})
    if work := work_of_case(small):
        assert work_of_case(large).total_flops >= work.total_flops
        assert Work.from_json(work.to_json()) == Work(work.flops, work.bytes)
        assert floor_of(work, H100).ns > 0
    else:
        assert (primitive.slug.endswith("cross-entropy"), pass_name) == (True, "backward")
