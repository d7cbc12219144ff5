"""Reading a config.json."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.vocabulary.models import MODELS
from runs.vocabulary.models.architectures import ARCHITECTURES
from runs.vocabulary.models.config import read_config
from runs.vocabulary.models.config_fields import LARGEST_CONFIG_BYTES, BadConfig, parse_config
from runs.vocabulary.models.footprint import footprint_of, parameter_count
from runs.vocabulary.models.omissions import unplanned_layers
from runs.vocabulary.models.setting import PHASES, Setting
from runs.vocabulary.models.steps import steps_of
from tests.support.model_configs import config, real_configs
from tests.support.needs import clone

LATENT = {"kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}
EXPERTS = {"num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 256}
LINEAR = {f"linear_{name}": 4 for name in ("num_key_heads", "key_head_dim", "num_value_heads", "value_head_dim")}


def listed_among(configs):
    """Compares each with the table. aiconfigurator's copies of Llama 4's lack the vision encoder."""
    listed = [model for model in MODELS.values() if model.hugging_face_id in configs]
    for model in listed:
        read = read_config(parse_config(configs[model.hugging_face_id]))
        if read.architecture == "llama4":
            read = read.model_copy(update={"towers": ("vision",)})
        assert read.model_dump() == model.sizes.model_dump(), model.slug
    return listed


def test_the_table_has_the_sizes_of_the_real_files():
    assert len(listed_among(real_configs())) == 8


def test_every_config_of_the_clone_is_planned_or_refused_by_name():
    configs = real_configs(clone("AICONFIGURATOR_CHECKOUT"))
    # It has Gemma 4 31B only as NVIDIA quantized it.
    gemma = json.loads(configs["nvidia/Gemma-4-31B-IT-NVFP4"]) | {"quantization_config": None}
    assert len(listed_among(configs | {"google/gemma-4-31B-it": json.dumps(gemma)})) >= 26
    refused = set()
    for text in configs.values():
        try:
            assert steps_of(read_config(json.loads(text)), Setting())
        except BadConfig as error:
            assert "this site cannot plan" in str(error)
            refused.add(str(error).split('"')[1])
    assert {"nemotron_h", "nemotron-nas", "deepseek_v4", "kimi_linear"} <= refused


def test_a_model_has_as_many_parameters_as_its_name_says():
    named = [(model, word) for model in MODELS.values() for word in model.slug.split("-")]
    sized = [
        (model, float(word[:-1])) for model, word in named if word[0].isdigit() and word[-1] == "b" and "x" not in word
    ]
    assert len(sized) >= 20
    for model, billions in sized:
        assert parameter_count(model.sizes) / 1e9 == pytest.approx(billions, rel=0.1), model.slug


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"head_dim": 64, "dtype": "bf16", "window_layers": 0, "tied_head": False}),
        ({"num_key_value_heads": None, "head_dim": 96}, {"kv_heads": 8, "head_dim": 96}),
        ({"model_type": None, "architectures": ["Qwen2ForCausalLM"]}, {"architecture": "qwen2"}),
        ({"torch_dtype": "float16", "tie_word_embeddings": True}, {"dtype": "fp16", "tied_head": True}),
        ({"model_type": "phi3", "partial_rotary_factor": 0.75}, {"rope_dim": 48}),
        ({"model_type": "mistral", "sliding_window": 256}, {"window_layers": 4, "window": 256}),
        ({"model_type": "qwen2", "sliding_window": 256, "use_sliding_window": False}, {"window": 0}),
        ({"model_type": "qwen2", "sliding_window": 9, "use_sliding_window": True, "max_window_layers": 3},
         {"window_layers": 1}),
        ({"model_type": "gemma3_text", "num_hidden_layers": 13, "sliding_window": 512, "vocab_size": None},
         {"window_layers": 11, "head_dim": 256, "vocabulary": 262208, "tied_head": True}),
        ({"model_type": "qwen3_next", **EXPERTS, **LINEAR}, {"linear_layers": 3, "linear_keys": 16}),
        ({"model_type": "qwen2_moe", **EXPERTS, "shared_expert_intermediate_size": 640, "mlp_only_layers": [0]},
         {"expert_layers": 3, "shared_intermediate": 640, "intermediate": 1536}),
        ({"model_type": "deepseek_v2", **EXPERTS, **LATENT, "first_k_dense_replace": 1, "n_shared_experts": 2},
         {"expert_layers": 3, "shared_intermediate": 512, "query_rank": 0, "kv_heads": 0}),
        ({"model_type": "glm4_moe", **EXPERTS}, {"skips_qk_norm": True, "rope_dim": 32}),
        ({"model_type": "mistral", "num_attention_heads": 16, "num_key_value_heads": None},
         {"kv_heads": 8, "window": 4096}),
        ({"model_type": "olmo3", "architectures": ["Olmo3ForCausalLM"]}, {"window_layers": 3, "window": 4096}),
        ({"model_type": "qwen3_next", **EXPERTS, **LINEAR, "rope_parameters": {"partial_rotary_factor": 0.5}},
         {"head_dim": 256, "rope_dim": 128, "shared_intermediate": 512}),
        ({"model_type": "deepseek_v32", **EXPERTS, **LATENT, "layer_types": ["indexed_attention"] * 4},
         {"expert_layers": 1, "query_rank": 1536}),
    ],
)  # fmt: skip
def test_fields_are_read_as_transformers_reads_them(changes, expected):
    assert read_config(config(**changes)).model_dump(include=set(expected)) == expected


def test_a_nested_language_model_is_planned_and_its_tower_is_listed():
    sizes = read_config(
        {"model_type": "llava", "text_config": config(), "vision_config": {"depth": 2}, "dtype": "float16"}
    )
    assert (sizes.layers, sizes.dtype) == (4, "fp16")
    assert [part.name for part in unplanned_layers(sizes)] == ["the vision encoder"]


def group(bits, kind="float", activations=None, **weights):
    scheme = {"weights": {"num_bits": bits, "type": kind, **weights}, "input_activations": activations}
    return {"quant_method": "compressed-tensors", "config_groups": {"group_0": scheme}}


@pytest.mark.parametrize(
    ("quantization", "weights", "unquantized"),
    [
        ({"quant_method": "fp8", "weight_block_size": [128, 128]}, "fp8-block", ()),
        ({"quant_method": "fp8", "ignored_layers": ["model.layers.2.self_attn.q_norm", "mlp.gate"]}, "fp8", ()),
        ({"quant_method": "awq", "bits": 4}, "int4", ()),
        ({"quant_method": "gptq", "bits": 8}, "unknown", ()),
        ({"quant_method": "bitsandbytes"}, "unknown", ()),
        ({"quant_algo": "NVFP4", "ignore": ["model.layers.2.self_attn*", "model.layers.0.mlp*"]}, "nvfp4",
         ("attention",)),
        ({"quant_algo": "MIXED_PRECISION", "quant_method": "fp8"}, "unknown", ()),
        (group(8, activations={"num_bits": 8}, strategy="block"), "fp8-block", ()),
        (group(4, group_size=16), "unknown", ()),
        (group(4, "int") | {"ignore": ["re:.*shared_experts.*", r"re:.*mlp\.(gate|up|down)_proj.*"]}, "int4",
         ("dense", "shared")),
    ],
)  # fmt: skip
def test_quantization_is_read_or_called_unknown(quantization, weights, unquantized):
    sizes = read_config(config(quantization_config=quantization))
    assert (sizes.quantization, sizes.unquantized) == (weights, unquantized)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not JSON: Expecting value, in line 1, column 1"),
        ("[]", "must be a JSON object, and is a list"),
        ("[" * 100_000, "nested too deeply"),
        ("9" * 5000, "a number with too many digits"),
        (" " * (LARGEST_CONFIG_BYTES + 1), "larger than 200,000 bytes"),
        ('{"hidden_size": 1, "hidden_size": 2}', 'gives "hidden_size" twice'),
        (config(model_type="mamba2"), 'model_type is "mamba2", an architecture that this site cannot plan'),
        (config(model_type=None), "model_type is missing"),
        (config(architectures=["JambaForCausalLM"]), 'architectures names "JambaForCausalLM"'),
        (config(hidden_act="relu2"), 'hidden_act is "relu2"'),
        (config(model_type="gemma3_text", use_bidirectional_attention=True), "can plan only causal attention"),
        (config(model_type="qwen2", is_causal=False), "is_causal is false"),
        (config(model_type="gemma4_text", per_layer_config={"3": {"head_dim": 512}}), "per_layer_config is set"),
        (config(num_kv_shared_layers=2), "num_kv_shared_layers is set"),
        (config(num_local_experts=8, num_experts_per_tok=2), "num_local_experts is given, but model_type has no"),
        (config(kv_lora_rank=512), "kv_lora_rank is given, but model_type has no latent attention"),
        (config(layer_types=["full_attention", "mamba"] * 2), 'layer_types[1] is "mamba"'),
        (config(layer_types=["full_attention"]), "layer_types lists 1 layers, and num_hidden_layers is 4"),
        (config(layer_types=["sliding_attention"] * 4), "sliding_window is missing or 0"),
        (config(hidden_size="512"), 'hidden_size must be a whole number, and is "512"'),
        (config(hidden_size=True), "hidden_size must be a whole number, and is true"),
        (config(hidden_size=-1), "hidden_size must be from 0 to 16,777,216, and is -1"),
        (config(hidden_size=500), "head_dim is missing, and hidden_size is not a multiple"),
        (config(head_dim=0), "head_dim is missing or 0"),
        (config(num_hidden_layers=1025), "num_hidden_layers must be at most 1,024"),
        (config(num_attention_heads=8192, head_dim=1), "num_attention_heads should be less than or equal to 4096"),
        (config(num_key_value_heads=3), "num_attention_heads is not a multiple of num_key_value_heads"),
        (config(model_type="mixtral", num_local_experts=2, num_experts_per_tok=3), "num_experts_per_tok is more than"),
        (config(model_type="kimi_k2", **EXPERTS, **LATENT, sliding_window=8), "sliding_window is given, but"),
        (config(quantization_config={"config_groups": {"\ud800": 1}}), "config_groups.\\ud800 must be an object"),
        (config(torch_dtype="int8"), "torch_dtype must be bfloat16, float16 or float32"),
        ({"text_config": config(vocab_size=None)}, "text_config.vocab_size is missing or 0"),
        (config(quantization_config={"ignore": [1]}), "quantization_config.ignore[0] must be text"),
    ],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_a_bad_config_is_refused_with_the_field_and_the_cause(text, cause):
    with pytest.raises(BadConfig) as refusal:
        read_config(parse_config(text if isinstance(text, str) else json.dumps(text)))
    assert cause in str(refusal.value)


_NAMES = [
    *config(), *LATENT, *EXPERTS, *LINEAR, "head_dim", "sliding_window", "layer_types", "q_lora_rank", "text_config",
    "partial_rotary_factor", "rope_parameters", "quantization_config", "first_k_dense_replace", "moe_layers",
    "global_head_dim", "enable_moe_block", "architectures", "dtype", "n_shared_experts", "rotary_dim",
]  # fmt: skip
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 9) | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_NAMES), inner, max_size=2),
    max_leaves=3,
)


def valid_config(architecture):
    traits = ARCHITECTURES[architecture]
    parts = [
        (LATENT, traits.has_latent_attention),
        (EXPERTS, traits.has_experts),
        (LINEAR, traits.has_linear_attention),
    ]
    fields = {name: value for part, is_there in parts if is_there for name, value in part.items()}
    return config(model_type=architecture, sliding_window=None if traits.has_latent_attention else 16, **fields)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_can_be_read(architecture):
    assert read_config(valid_config(architecture)).architecture == architecture


@given(st.sampled_from(list(ARCHITECTURES)), st.dictionaries(st.sampled_from(_NAMES), _VALUES, max_size=2))
def test_any_config_is_refused_or_gives_steps_of_real_sizes(architecture, changes):
    with suppress(BadConfig):
        sizes = read_config(valid_config(architecture) | changes)
        for phase in PHASES:
            for step in steps_of(sizes, Setting(phase=phase)):
                assert step.count > 0
                assert all(size > 0 for name, size in step.case.axes.items() if name != "window"), step
            assert footprint_of(sizes, Setting(phase=phase)).weights_bytes > 0
