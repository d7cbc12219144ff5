"""Reading a Hugging Face config.json. An architecture that we do not know is refused, never taken for another."""

import re
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from runs.vocabulary.dtypes import DTYPES
from runs.vocabulary.models.architectures import ARCHITECTURES
from runs.vocabulary.models.config_fields import BadConfig, Fields, quoted
from runs.vocabulary.models.config_quantization import quantization_of
from runs.vocabulary.models.sizes import MOST_LAYERS, Sizes, first_fault

# For each size that is copied from one field, that field's spellings.
_COPIED = {
    "layers": ("num_hidden_layers",),
    "hidden": ("hidden_size",),
    "vocabulary": ("vocab_size",),
    "heads": ("num_attention_heads",),
    "kv_heads": ("num_key_value_heads",),
    "head_dim": ("head_dim",),
    "rope_dim": ("rotary_dim",),
    "window": ("attention_chunk_size", "sliding_window"),
    "full_kv_heads": ("num_global_key_value_heads",),
    "full_head_dim": ("global_head_dim",),
    "query_rank": ("q_lora_rank",),
    "kv_rank": ("kv_lora_rank",),
    "value_dim": ("v_head_dim",),
    "intermediate": ("intermediate_size_mlp", "intermediate_size"),
    "experts": ("n_routed_experts", "num_local_experts", "num_experts"),
    "top_k": ("top_k_experts", "experts_per_token", "num_experts_per_tok"),
    "expert_intermediate": ("moe_intermediate_size", "expert_intermediate_size", "intermediate_size"),
    "shared_intermediate": ("shared_expert_intermediate_size", "shared_intermediate_size"),
}
_OTHER_NAMES = {
    "architecture": "model_type",
    "linear_keys": "linear_num_key_heads × linear_key_head_dim",
    "linear_values": "linear_num_value_heads × linear_value_head_dim",
}
_REQUIRED = ("layers", "hidden", "vocabulary", "heads")
# Any of these changes the layers in a way that no plan follows.
_UNSUPPORTED = (
    "num_kv_shared_layers",
    "hidden_size_per_layer_input",
    "block_configs",
    "hybrid_override_pattern",
    "per_layer_config",
)
_ACTIVATIONS = {"swiglu": ("silu", "swish"), "geglu": ("gelu_pytorch_tanh", "gelu", "gelu_new")}
_LAYER_TYPES = ("full_attention", "sliding_attention", "chunked_attention", "linear_attention")
_SPARSE_LAYER_TYPES = ("deepseek_sparse_attention", "indexed_attention", "full_attention")
_BY_CLASS_NAME = {name.replace("_", ""): name for name in ARCHITECTURES}


def read_config(config: Any) -> Sizes:
    """From the parsed file. Raises BadConfig."""
    if not isinstance(config, dict):
        raise BadConfig(f"config.json must be a JSON object, and is {quoted(config)}.")
    whole = Fields(config)
    text = whole.part("text_config") if whole.get("text_config") is not None else whole
    architecture = _architecture(text, whole)
    text = replace(text, defaults=ARCHITECTURES[architecture].defaults)
    _refuse_other_layers(text, architecture)

    names = {size: text.first_of(*spellings) for size, spellings in _COPIED.items()}
    if ARCHITECTURES[architecture].has_latent_attention:
        names |= {"head_dim": "qk_nope_head_dim", "rope_dim": "qk_rope_head_dim"}
    sizes: dict[str, Any] = {size: text.number(name) for size, name in names.items()}
    for size in _REQUIRED:
        if not sizes[size]:
            raise text.error(names[size], "is missing or 0")
    if sizes["layers"] > MOST_LAYERS:
        raise text.error(names["layers"], f"must be at most {MOST_LAYERS:,}")

    sizes |= {"architecture": architecture}
    sizes |= _heads(text, sizes) | _attention_layers(text, sizes) | _feed_forward_layers(text, sizes)
    sizes |= _precision(text, whole, sizes["layers"])
    if architecture == "gemma4" and sizes["experts"] and "dense" in sizes.get("unquantized", ()):
        # It names its shared expert as other models name a dense block.
        sizes["unquantized"] = tuple(sorted({*sizes["unquantized"], "shared"}))
    sizes["tied_head"] = text.flag("tie_word_embeddings", missing=whole.flag("tie_word_embeddings"))
    sizes["towers"] = tuple(tower for tower in ("vision", "audio") if whole.get(f"{tower}_config"))
    try:
        return Sizes(**sizes)
    except ValidationError as error:
        in_the_file = {size: text.prefix + name for size, name in (names | _OTHER_NAMES).items()}
        raise BadConfig(f"config.json: {first_fault(error, in_the_file)}.") from None


def _architecture(text: Fields, whole: Fields) -> str:
    """By `model_type`. A class that we do not know may be other code under a familiar type, so it is refused too."""
    naming = text if text.get("model_type") or text.get("architectures") else whole
    model_type, classes = naming.text("model_type"), naming.list_of(str, "architectures")
    architecture = model_type.removesuffix("_text")
    if model_type and architecture not in ARCHITECTURES:
        named = quoted(model_type) + "".join(f" ({quoted(name)})" for name in classes[:1])
        raise naming.error("model_type", f"is {named}, an architecture that this site cannot plan")
    for name in classes[:1]:
        stem = re.sub(r"(Text)?(ForCausalLM|ForConditionalGeneration|Model)$", "", name)
        if not (of_class := _BY_CLASS_NAME.get(stem.replace("_", "").lower())):
            raise naming.error("architectures", f"names {quoted(name)}, which this site cannot plan")
        architecture = architecture or of_class
    if not architecture:
        raise naming.error("model_type", "is missing, so the architecture is unknown")
    return architecture


def _refuse_other_layers(text: Fields, architecture: str) -> None:
    for name in _UNSUPPORTED:
        if text.get(name):
            raise text.error(name, "is set, and this site cannot plan such layers")
    # Embedding models reuse a language model's type. Gemma 4's "vision" affects only the tokens of images.
    if text.get("use_bidirectional_attention") in (True, "all"):
        raise text.error("use_bidirectional_attention", "is set, and this site can plan only causal attention")
    if text.get("is_causal") is False:
        raise text.error("is_causal", "is false, and this site can plan only causal attention")
    name = text.first_of("hidden_activation", "hidden_act")
    activation = text.text(name)
    if activation and activation not in _ACTIVATIONS[ARCHITECTURES[architecture].activation]:
        raise text.error(name, f"is {quoted(activation)}, which this site cannot plan for {architecture}")


def _heads(text: Fields, sizes: dict[str, Any]) -> dict[str, Any]:
    traits = ARCHITECTURES[sizes["architecture"]]
    if traits.has_latent_attention:
        return {"kv_heads": 0}
    if text.get("head_dim") is None and sizes["hidden"] % sizes["heads"]:
        raise text.error("head_dim", "is missing, and hidden_size is not a multiple of num_attention_heads")
    head_dim = text.number("head_dim", missing=sizes["hidden"] // sizes["heads"])
    if sizes["value_dim"] not in (0, head_dim):
        raise text.error("v_head_dim", "differs from head_dim, and this site cannot plan such layers")
    rope = text.part("rope_parameters")
    rotated = rope.fraction("partial_rotary_factor") or text.fraction("partial_rotary_factor") or 1
    rope_dim = sizes["rope_dim"] or int(head_dim * rotated)
    rotated_in_full = rope.part("full_attention").fraction("partial_rotary_factor") or 0
    return {
        "kv_heads": text.number("num_key_value_heads", missing=sizes["heads"]),
        "head_dim": head_dim,
        "value_dim": 0,
        "rope_dim": 0 if rope_dim == head_dim else rope_dim,
        "full_rope_dim": int(sizes["full_head_dim"] * rotated_in_full),
        "full_keys_are_values": text.flag("attention_k_eq_v"),
        "skips_qk_norm": bool(traits.qk_norm) and not text.flag("use_qk_norm", missing=True),
    }


def _attention_layers(text: Fields, sizes: dict[str, Any]) -> dict[str, int]:
    types = text.list_of(str, "layer_types") or _implied_layer_types(text, sizes)
    if len(types) != sizes["layers"]:
        raise text.error("layer_types", f"lists {len(types):,} layers, and num_hidden_layers is {sizes['layers']:,}")
    is_sparse = ARCHITECTURES[sizes["architecture"]].has_sparse_attention
    for index, name in enumerate(types):
        if name not in (_SPARSE_LAYER_TYPES if is_sparse else _LAYER_TYPES):
            raise text.error(f"layer_types[{index}]", f"is {quoted(name)}, a layer that this site cannot plan")
    windowed = types.count("sliding_attention") + types.count("chunked_attention")
    layers = {"window_layers": windowed, "window": sizes["window"] if windowed else 0}
    if linear := types.count("linear_attention"):
        layers["linear_layers"] = linear
        layers["linear_keys"] = text.number("linear_num_key_heads") * text.number("linear_key_head_dim")
        layers["linear_values"] = text.number("linear_num_value_heads") * text.number("linear_value_head_dim")
    return layers


def _implied_layer_types(text: Fields, sizes: dict[str, Any]) -> list[str]:
    traits, numbers = ARCHITECTURES[sizes["architecture"]], range(1, sizes["layers"] + 1)
    if traits.full_attention_interval:
        name = text.first_of("full_attention_interval", "sliding_window_pattern", "no_rope_layer_interval")
        interval = text.number(name) or traits.full_attention_interval
        other = "linear_attention" if traits.has_linear_attention else "sliding_attention"
        return [other if number % interval else "full_attention" for number in numbers]
    # Qwen states a window even where it uses none, and keeps its first layers full.
    has_window = sizes["window"] and text.flag("use_sliding_window", missing=text.get("max_window_layers") is None)
    full = text.number("max_window_layers") if has_window else sizes["layers"]
    return ["sliding_attention" if number > full else "full_attention" for number in numbers]


def _feed_forward_layers(text: Fields, sizes: dict[str, Any]) -> dict[str, int]:
    traits = ARCHITECTURES[sizes["architecture"]]
    has_experts = text.flag("enable_moe_block") if traits.may_lack_experts else traits.has_experts or sizes["experts"]
    if not has_experts:
        return dict.fromkeys(("experts", "top_k", "expert_intermediate", "shared_intermediate"), 0)
    shared = sizes["shared_intermediate"] or text.number("n_shared_experts") * sizes["expert_intermediate"]
    if sizes["architecture"] in ("llama4", "gemma4"):
        # Each of their layers of experts has a plain feed-forward block beside it.
        shared = text.number("intermediate_size")
    count = len(_layers_with_experts(text, sizes["layers"]))
    dense = sizes["intermediate"] if count < sizes["layers"] else 0
    return {"expert_layers": count, "shared_intermediate": shared, "intermediate": dense}


def _layers_with_experts(text: Fields, layers: int) -> set[int]:
    if text.get("moe_layers") is not None:
        return set(text.list_of(int, "moe_layers")) & set(range(layers))
    first, frequency = text.number("first_k_dense_replace"), text.number("moe_layer_freq") or 1
    step = text.number(text.first_of("decoder_sparse_step", "interleave_moe_layer_step")) or 1
    sparse = {index for index in range(first, layers) if index % frequency == 0 and (index + 1) % step == 0}
    return sparse - set(text.list_of(int, "mlp_only_layers"))


def _precision(text: Fields, whole: Fields, layers: int) -> dict[str, Any]:
    typed = text if text.get(text.first_of("dtype", "torch_dtype")) else whole
    name = typed.first_of("dtype", "torch_dtype")
    dtype = DTYPES.get(typed.text(name) or "bf16")
    if dtype not in ("bf16", "fp16", "fp32"):
        raise typed.error(name, f"must be bfloat16, float16 or float32, and is {quoted(typed.get(name))}")
    quantized = whole if whole.get("quantization_config") else text
    return {"dtype": dtype, **quantization_of(quantized.part("quantization_config"), layers)}
