"""Which primitive each source's real results are. The expected axes are read from the sources' own scripts."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.manifests.operation import Axis
from runs.policy.makers import maker_of
from runs.policy.work import work_of
from runs.vocabulary.mappings import case_of
from runs.vocabulary.mappings.reading import slug_of
from runs.vocabulary.primitives import PASSES, PRIMITIVES, VARIANTS, PrimitiveCase, variant_of
from sources.readers.aiconfigurator.names import PRECISIONS
from tests.sources.flashinfer import reading as flashinfer
from tests.support import aiconfigurator, liger, typescript_export
from tests.support.entries import make_entry
from tests.support.needs import shared


@pytest.fixture(scope="module")
def real_entries():
    return [
        *liger.read(shared("data/liger/all_benchmark_data.csv")).entries,
        *flashinfer.entries(flashinfer.read(shared("data/flashinfer"))),
        *typescript_export.read(typescript_export.the_slice())[1],
    ]


def key_of(entry):
    case = case_of(entry.workload, entry.operation)
    return case.key if case else None


def with_axes(workload, axes):
    return workload.model_copy(update={"spec": workload.spec.model_copy(update={"axes": axes})})


def keys_of(entries, slug, sizes):
    wanted = {name: int(size) for name, size in (pair.split("=") for pair in sizes.split())}
    alike = [each for each in entries if slug_of(each.operation) == slug]
    return {key_of(each) for each in alike if wanted.items() <= each.workload.spec.axes.items()}


# The operation, some of its own sizes, and the key of its case.
MAPPED = """
liger-rms-norm | m=2048 h=4096 | rmsnorm/forward/bf16//2048,4096
liger-layer-norm | m=4096 n=1024 | layernorm/full/fp32//4096,1024
liger-fused-add-rms-norm | m=2048 h=1024 | fused-add-rmsnorm/backward/fp32//2048,1024
liger-softmax | m=2048 n=128 | softmax/forward/bf16//2048,128
liger-rope | h=512 seq_len=2048 | rope/forward/bf16//2048,32,8,16
liger-rope | hidden_size=8192 t=1024 | rope/forward/bf16//1024,32,8,256
liger-swiglu | b=4 t=1024 | swiglu-mlp/forward/bf16//4096,4096,11008
liger-tiled-geglu | bsz=2 t=1024 | geglu-mlp/full/bf16//2048,2048,4096
liger-megatron-swiglu | ffn_local=1024 | swiglu/forward/bf16//8192,1024
liger-megatron-rms-norm | h=1024 | rmsnorm/forward/bf16//4096,1024
liger-cross-entropy | b=8 v=4096 | cross-entropy/forward/fp32//16384,4096
liger-fused-linear-cross-entropy | bt=4096 | fused-linear-cross-entropy/full/bf16//4096,128256,4096
liger-fused-moe | t=128 | moe/forward/bf16/uniform/128,2048,768,128,8,1,1
flashinfer-gemm-n256-k7168 | m=14104 | gemm/forward/fp16//14104,256,7168
flashinfer-rmsnorm-h512 | batch_size=14521 | rmsnorm/forward/bf16//14521,512
flashinfer-fused-add-rmsnorm-h2048 | batch_size=6 | fused-add-rmsnorm/forward/bf16/no-residual-output/6,2048
flashinfer-gqa-ragged-prefill-causal-h32-kv8-d128 | total_q=7 | attention-prefill/forward/bf16//1,7,32,8,128,0
flashinfer-gqa-paged-decode-h32-kv8-d128-ps1 | batch_size=64 | attention-decode/forward/bf16/uneven/64,921,32,8,128,0
flashinfer-mla-paged-decode-h16-ckv512-kpe64-ps1 | batch_size=64 | mla-decode/forward/bf16/uneven/64,974,16
"""
NOT_MAPPED = {
    "another rotation": ("liger-llama4-rope", ""),
    "prompts of unknown lengths": ("flashinfer-gqa-ragged-prefill-causal-h32-kv4-d128", "len_indptr=34"),
    "a prompt that is partly cached": ("flashinfer-gqa-paged-prefill-causal-h32-kv8-d128-ps1", "total_q=1"),
    "a whole layer with a shared expert": ("gpumode-amd-moe", ""),
    "sparse attention": ("flashinfer-dsa-sparse-attention-h16-ckv512-kpe64-topk2048-ps64", ""),
}


def test_real_results_get_the_axes_of_their_primitive(real_entries):
    rows = [line.split(" | ") for line in MAPPED.strip().splitlines()]
    assert [row for row in rows if row[2] not in keys_of(real_entries, row[0], row[1])] == []


@pytest.mark.parametrize("reason", NOT_MAPPED)
def test_what_is_not_the_same_computation_does_not_map(real_entries, reason):
    assert keys_of(real_entries, *NOT_MAPPED[reason]) == {None}


def test_a_suite_does_not_map(real_entries):
    assert {key_of(entry) for entry in real_entries if entry.workload.kind == "WorkloadSuite"} == {None}


def test_versions_and_backends_have_one_maker(real_entries):
    makers = {entry.implementation.title: maker_of(entry.implementation) for entry in real_entries}
    assert makers["Liger"] == makers["Liger (tiled)"] == "Liger-Kernel"
    assert makers["Megatron (fused)"] == "Megatron"
    assert makers["torch.compile"] == "torch.compile"
    assert makers["gpt-o3_triton_35b90e"] == "gpt-o3"
    assert makers["gpt-5-2025-08-07_triton_82d3cf"] == "gpt-5"
    assert makers["claude-opus-4-1-20250805_triton_9c959c"] == "claude-opus-4-1"
    assert maker_of(make_entry(name="torch_matmul_317103").implementation) == "PyTorch"


def test_the_typescript_site_gives_a_definition_by_its_title_and_its_constants_in_the_operation():
    entry = make_entry(operation="gemm_n128_k2048", dtype="fp16")
    axes = {name: Axis(role="constant", type="integer", value=size) for name, size in {"n": 128, "k": 2048}.items()}
    semantics = entry.operation.spec.semantics.model_copy(update={"expression": None})
    spec = entry.operation.spec.model_copy(update={"axes": axes, "semantics": semantics})
    operation = entry.operation.model_copy(update={"spec": spec})
    assert case_of(with_axes(entry.workload, {"m": 6}), operation).key == "gemm/forward/fp16//6,128,2048"


@pytest.mark.parametrize(
    ("kernel", "mode", "swept", "config", "key"),
    [
        ("layer_norm", "forward", ("T", 1024), {"hidden_size": 64}, "layernorm/forward/bf16//1024,64"),
        ("softmax", "full", ("BT", 1024), {"hidden_size": 64}, "softmax/full/bf16//1024,64"),
        ("cross_entropy", "no-grad-forward", ("BT", 8), {"vocab_size": 64}, "cross-entropy/forward/bf16/no-grad/8,64"),
        ("cross_entropy", "full", ("model_config", "llama_2_7b"), {}, "cross-entropy/full/bf16//8192,32000"),
        ("cross_entropy", "full", ("model_config", "unheard_of"), {}, None),
        ("megatron_cross_entropy", "full", ("V", 64), {"S": 8, "B": 1, "TP": 2}, None),
    ],
)
def test_in_ligers_newer_rows_the_sweep_overrides_the_length(tmp_path, kernel, mode, swept, config, key):
    config = json.dumps({"bsz": 1, "seq_len": 8192, "dtype": "torch.bfloat16", **config})
    row = liger.row(
        x=swept[1], x_name=swept[0], kernel_name=kernel, kernel_operation_mode=mode, extra_benchmark_config_str=config
    )
    (entry,) = liger.read(liger.write_table(tmp_path / liger.MAIN, [row])).entries
    assert key_of(entry) == key


def test_gpu_modes_fp8_product_is_a_gemm_whatever_its_seed():
    entry = make_entry(operation="gpumode-amd-fp8-mm")
    workload = with_axes(entry.workload, {"m": 1024, "n": 1536, "k": 7168, "seed": 1})
    assert case_of(workload, entry.operation).key == "gemm/forward/fp8/block-scales/1024,1536,7168"


def served(folder, row=None, **where):
    aiconfigurator.write_table(folder, [row or {}], **where)
    (entry,) = aiconfigurator.read(folder, select="all").entries
    return entry


@pytest.mark.parametrize(
    ("table", "row", "key"),
    [
        ("gemm", {"gemm_dtype": "fp8_block"}, "gemm/forward/fp8/block-scales/4096,4096,4096"),
        ("generation_attention", {}, "attention-decode/forward/bf16//64,4096,32,8,128,0"),
        (
            "context_attention",
            {"kv_cache_dtype": "fp8", "window_size": 128},
            "attention-prefill/forward/bf16/fp8-kv/1,4096,32,8,128,128",
        ),
        ("generation_mla", {}, "mla-decode/forward/bf16/projections/64,4096,16"),
        ("moe", {"moe_ep_size": 8}, "moe/forward/bf16/power-law-1.01/128,2048,768,128,8,1,8"),
        (
            "moe",
            {"hidden_size": 2688, "inter_size": 1856, "distribution": "balanced"},
            "moe/forward/bf16/ungated+balanced/128,2688,1856,128,8,1,1",
        ),
        ("moe", {"distribution": "power_law_3.5"}, None),
    ],
)
def test_aiconfigurators_settings_become_variants(tmp_path, table, row, key):
    entry = served(tmp_path, row, table=table)
    assert key_of(entry) == key
    assert maker_of(entry.implementation) == "vLLM"


def test_each_precision_that_the_reader_knows_is_a_case_of_its_own(tmp_path):
    aiconfigurator.write_table(tmp_path, [{"gemm_dtype": precision} for precision in PRECISIONS])
    entries = aiconfigurator.read(tmp_path, select="all").entries
    assert len({key_of(entry) for entry in entries} - {None}) == len(PRECISIONS)
    assert all(work_of(entry.workload, entry.operation) for entry in entries)


@given(data=st.data())
def test_a_manifest_that_only_resembles_a_sources_gives_a_sound_case_or_none(real_entries, data):
    entry = data.draw(st.sampled_from(real_entries[::25]))
    sizes = st.sampled_from([-1, 0, 1, 7, 2**53 - 1])
    axes = data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(entry.workload.spec.axes, sizes)))
    workload = with_axes(entry.workload, axes)
    case, work = case_of(workload, entry.operation), work_of(workload, entry.operation)
    assert case is None or (min(case.sizes) >= 0 and PrimitiveCase.from_key(case.key) == case)
    assert work is None or work.bytes > 0


@given(
    primitive=st.sampled_from(list(PRIMITIVES.values())),
    pass_name=st.sampled_from(list(PASSES)),
    codes=st.lists(st.sampled_from(list(VARIANTS)), unique=True),
    data=st.data(),
)
def test_a_case_is_read_back_from_its_key_whatever_the_order_of_its_parts(primitive, pass_name, codes, data):
    axes = {name: data.draw(st.integers(1, 10**9)) for name in primitive.axes}
    case = PrimitiveCase(primitive.slug, axes, "bf16", pass_name, variant_of(*codes))
    reordered = replace(case, axes=dict(reversed(axes.items())), variant=variant_of(*reversed(codes)))
    assert reordered.key == case.key
    assert PrimitiveCase.from_key(case.key) == case
