"""From a model's sizes to its steps."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.policy.work import work_of_case
from runs.vocabulary.models import MODELS
from runs.vocabulary.models.footprint import fitting_split, footprint_of, parameter_count
from runs.vocabulary.models.needs import needed_cases
from runs.vocabulary.models.omissions import left_out, unplanned_layers
from runs.vocabulary.models.setting import PHASES, BadSetting, Setting
from runs.vocabulary.models.splitting import possible_splits
from runs.vocabulary.models.steps import steps_of

LLAMA = MODELS["llama-3.1-8b"].sizes
GIB = 2**30


def steps(slug, **setting):
    return [(step.name, step.case.key, step.count) for step in steps_of(MODELS[slug].sizes, Setting(**setting))]


def named(name, slug, **setting):
    return [(key, count) for each, key, count in steps(slug, **setting) if each == name]


def test_llama_decoding_on_one_gpu():
    assert steps("llama-3.1-8b", phase="decode", batch=64, length=4096) == [
        ("QKV projection", "gemm/forward/bf16//64,6144,4096", 32),
        ("Attention", "attention-decode/forward/bf16//64,4096,32,8,128,0", 32),
        ("Output projection", "gemm/forward/bf16//64,4096,4096", 32),
        ("Gate and up", "gemm/forward/bf16//64,28672,4096", 32),
        ("Down", "gemm/forward/bf16//64,4096,14336", 32),
        ("Head", "gemm/forward/bf16//64,128256,4096", 1),
        ("Norms", "rmsnorm/forward/bf16//64,4096", 65),
        ("Rotary embedding", "rope/forward/bf16//64,32,8,128", 32),
        ("Activation", "swiglu/forward/bf16//64,14336", 32),
    ]


def test_deepseek_decoding_on_eight_gpus():
    assert steps("deepseek-v3", tp=8)[:11] == [
        ("Down to the latents", "gemm/forward/fp8/block-scales/64,2112,7168", 61),
        ("Query projection", "gemm/forward/fp8/block-scales/64,3072,1536", 61),
        ("Attention", "mla-decode/forward/bf16//64,4096,16", 61),
        ("Output projection", "gemm/forward/fp8/block-scales/64,7168,2048", 61),
        ("Gate and up", "gemm/forward/fp8/block-scales/64,4608,7168", 3),
        ("Down", "gemm/forward/fp8/block-scales/64,7168,2304", 3),
        ("Router", "gemm/forward/bf16//64,256,7168", 58),
        ("Experts", "moe/forward/fp8/block-scales+power-law-1.01/64,7168,2048,256,8,8,1", 58),
        ("Shared gate and up", "gemm/forward/fp8/block-scales/64,512,7168", 58),
        ("Shared down", "gemm/forward/fp8/block-scales/64,7168,256", 58),
        ("Head", "gemm/forward/bf16//64,16160,7168", 1),
    ]


PREFILL, TRAINING = {"phase": "prefill", "batch": 2, "length": 1024}, {"phase": "training", "batch": 2, "length": 1024}


@pytest.mark.parametrize(
    ("slug", "setting", "name", "expected"),
    [
        ("llama-3.1-8b", PREFILL, "Down", [("gemm/forward/bf16//2048,4096,14336", 32)]),
        ("llama-3.1-8b", PREFILL, "Head", [("gemm/forward/bf16//2,128256,4096", 1)]),
        ("llama-3.1-8b", TRAINING, "Attention", [("attention-prefill/full/bf16//2,1024,32,8,128,0", 32)]),
        ("llama-3.1-8b", TRAINING, "Down, input gradient", [("gemm/forward/bf16//2048,14336,4096", 32)]),
        ("llama-3.1-8b", TRAINING, "Down, weight gradient", [("gemm/forward/bf16//4096,14336,2048", 32)]),
        ("llama-3.1-8b", TRAINING, "Loss", [("cross-entropy/full/bf16//2048,128256", 1)]),
        ("llama-3.1-8b", {"tp": 16}, "QKV projection", [("gemm/forward/bf16//64,512,4096", 32)]),
        ("llama-3.1-8b", {"tp": 16}, "Attention", [("attention-decode/forward/bf16//64,4096,2,1,128,0", 32)]),
        ("llama-3.1-8b", {"weights": "fp8"}, "Down", [("gemm/forward/fp8//64,4096,14336", 32)]),
        ("llama-3.1-8b", {"weights": "fp8"}, "Head", [("gemm/forward/bf16//64,128256,4096", 1)]),
        ("llama-3.1-8b", {"weights": "fp16"}, "Norms", [("rmsnorm/forward/fp16//64,4096", 65)]),
        ("llama-3.1-8b", {"kv_cache": "fp8"}, "Attention",
         [("attention-decode/forward/bf16/fp8-kv/64,4096,32,8,128,0", 32)]),
        ("qwen3-8b", {}, "Query norm", [("rmsnorm/forward/bf16//2048,128", 36)]),
        ("minimax-m2.5", {}, "Key norm", [("rmsnorm/forward/bf16//64,1024", 62)]),
        ("qwen3-30b-a3b", {"tp": 4, "ep": 4}, "Experts",
         [("moe/forward/bf16/power-law-1.01/64,2048,768,128,8,1,4", 48)]),
        ("gpt-oss-120b", {}, "QKV projection", [("gemm/forward/bf16//64,5120,2880", 36)]),
        ("gpt-oss-120b", {}, "Experts", [("moe/forward/mxfp4/weights-only+power-law-1.01/64,2880,2880,128,4,1,1", 36)]),
        ("gpt-oss-120b", {}, "Sliding-window attention", [("attention-decode/forward/bf16//64,4096,64,8,64,128", 18)]),
        ("gpt-oss-120b", {"length": 128}, "Attention", [("attention-decode/forward/bf16//64,128,64,8,64,0", 36)]),
        ("llama-4-scout", {"length": 16384}, "Chunked attention",
         [("attention-decode/forward/bf16/chunked/64,16384,40,8,128,8192", 36)]),
        ("llama-4-scout", {}, "Rotary embedding", [("rope/forward/bf16//64,40,8,128", 36)]),
        ("gemma-4-31b", {}, "QKV projection",
         [("gemm/forward/bf16//64,18432,5376", 10), ("gemm/forward/bf16//64,16384,5376", 50)]),
        ("qwen3.5-27b", {}, "QKV projection", [("gemm/forward/bf16//64,14336,5120", 16)]),
        ("deepseek-v3", PREFILL, "Key and value projection", [("gemm/forward/fp8/block-scales/2048,32768,512", 61)]),
        ("deepseek-v3", TRAINING, "Down", [("gemm/forward/bf16//2048,7168,18432", 3)]),
        ("deepseek-v3.2", {}, "Attention", []),
    ],
)  # fmt: skip
def test_a_step(slug, setting, name, expected):
    assert named(name, slug, **setting) == expected


def test_layers_without_a_primitive_are_listed():
    assert list(unplanned_layers(LLAMA)) == []
    assert list(unplanned_layers(MODELS["qwen3.5-27b"].sizes)) == [
        ("linear attention (Gated DeltaNet)", 48),
        ("the vision encoder", None),
    ]
    assert list(unplanned_layers(MODELS["deepseek-v3.2"].sizes)) == [("sparse latent attention and its indexer", 61)]
    narrower = MODELS["deepseek-v3"].sizes.model_copy(update={"kv_rank": 256})
    assert [part.layers for part in unplanned_layers(narrower)] == [61]
    assert "attention" not in {step.role for step in steps_of(narrower, Setting())}


def test_communication_is_named_where_there_is_any():
    assert "communication between GPUs" in left_out(LLAMA, Setting(tp=2))
    assert "communication between GPUs" not in left_out(LLAMA, Setting())


@pytest.mark.parametrize(
    ("slug", "setting", "message"),
    [
        ("llama-3.1-8b", {"tp": 3},
         "tp: 3 does not divide the model's 32 attention heads. It can be 1, 2, 4, 8, 16, 32."),
        ("phi-4", {"tp": 4}, "tp: 4 does not divide the model's 10 KV heads, and is no multiple of them."),
        ("llama-3.2-3b", {"tp": 24}, "tp: 24 does not divide the model's layers of width 8,192."),
        ("llama-3.1-8b", {"tp": 2, "ep": 2}, "ep: This model has no experts"),
        ("mixtral-8x7b", {"tp": 2, "ep": 4}, "ep: 4 does not divide tp, which is 2."),
        ("mixtral-8x7b", {"tp": 16, "ep": 16}, "ep: 16 does not divide the model's 8 experts."),
    ],
)  # fmt: skip
def test_a_split_that_does_not_divide_is_refused(slug, setting, message):
    with pytest.raises(BadSetting) as refusal:
        steps(slug, **setting)
    assert str(refusal.value).startswith(message)


def test_the_default_split_holds_the_weights_and_the_cache():
    assert footprint_of(LLAMA, Setting()).cache_bytes == 32 * GIB
    large = MODELS["llama-3.1-70b"]
    assert [fitting_split(large.sizes, Setting(), size * GIB, large.usual_tp) for size in (280, 80, 24, 1)] == [
        1,
        4,
        16,
        64,
    ]
    assert fitting_split(large.sizes, Setting(), 141 * GIB) == 2


def flops(sizes, setting, role=None):
    chosen = [step for step in steps_of(sizes, setting) if role in (None, step.role)]
    return sum(step.count * work_of_case(step.case).total_flops for step in chosen)


def test_training_costs_six_flops_for_each_token_and_weight():
    setting = Setting(phase="training", batch=1, length=1024)
    weights = parameter_count(LLAMA) - LLAMA.vocabulary * LLAMA.hidden
    assert flops(LLAMA, setting) - flops(LLAMA, setting, "attention") == 6 * 1024 * weights


@given(
    st.sampled_from(list(MODELS)), st.sampled_from(list(PHASES)), st.integers(1, 99), st.integers(1, 20_000), st.data()
)
def test_splitting_a_model_loses_no_arithmetic(slug, phase, batch, length, data):
    sizes, setting = MODELS[slug].sizes, Setting(phase=phase, batch=batch, length=length)
    split = replace(setting, tp=data.draw(st.sampled_from(possible_splits(sizes))))
    assert flops(sizes, split, "attention") * split.tp == pytest.approx(flops(sizes, setting, "attention"))
    # Copies of KV heads, routers and latents add some.
    assert flops(sizes, split) <= flops(sizes, setting) <= flops(sizes, split) * split.tp * 1.000001


def test_a_needed_case_names_the_models_that_need_it():
    needs = {need.case.key: need for need in needed_cases(80 * GIB)}
    attention = needs["attention-decode/forward/bf16//64,4096,32,8,128,0"]
    assert {"llama-3.1-8b", "qwen3-8b", "mistral-7b"} <= {model.slug for model in attention.models}
