"""A config.json's `quantization_config`, as transformers, compressed-tensors and NVIDIA's ModelOpt write it."""

import re
from typing import Any

from runs.vocabulary.models.config_fields import Fields
from runs.vocabulary.models.sizes import Part

# By the weights' type and bits, and the activations' bits.
_GROUP_FORMATS = {("float", 8, 8): "fp8", ("float", 4, 4): "nvfp4", ("float", 4, 0): "mxfp4", ("int", 4, 0): "int4"}
_SCALE_BLOCKS = {"nvfp4": 16, "mxfp4": 32}
_ALGORITHMS = {"FP8": "fp8", "NVFP4": "nvfp4"}
_LISTS_OF_UNQUANTIZED = ("modules_to_not_convert", "ignore", "ignored_layers", "exclude_modules")


def quantization_of(config: Fields, layers: int) -> dict[str, Any]:
    if not config.values:
        return {}
    patterns = [pattern for name in _LISTS_OF_UNQUANTIZED for pattern in config.list_of(str, name)]
    cache = config.get("kv_cache_scheme")
    return {
        "quantization": _format(config),
        "unquantized": _unquantized(patterns, layers),
        "fp8_cache": cache == "FP8" or (isinstance(cache, dict) and cache.get("num_bits") == 8),
    }


def _format(config: Fields) -> str:
    method, algorithm = config.text("quant_method"), config.text("quant_algo")
    if algorithm:
        return _ALGORITHMS.get(algorithm, "unknown")
    if method in ("fp8", "fbgemm_fp8"):
        return "fp8-block" if config.get("weight_block_size") else "fp8"
    if method == "mxfp4":
        return method
    if method in ("awq", "gptq") and config.number("bits") == 4:
        return "int4"
    groups = config.part("config_groups")
    formats = {_group_format(groups.part(name)) for name in groups.values}
    return formats.pop() if len(formats) == 1 else "unknown"


def _group_format(group: Fields) -> str:
    weights, activations = group.part("weights"), group.part("input_activations")
    name = _GROUP_FORMATS.get((weights.text("type"), weights.number("num_bits"), activations.number("num_bits")))
    if name is None or (name in _SCALE_BLOCKS and weights.number("group_size") != _SCALE_BLOCKS[name]):
        return "unknown"
    return "fp8-block" if name == "fp8" and weights.text("strategy") == "block" else name


def _unquantized(patterns: list[str], layers: int) -> tuple[Part, ...]:
    """Judged by the middle layer, since many models spare only their first and last. No pattern is ever compiled."""
    parts: set[Part] = set()
    for pattern in patterns:
        words = re.findall(r"[A-Za-z_]+|[0-9]+", pattern)
        numbers = [word for word in words if word.isdigit()]
        is_of_a_tower = any(word.startswith(("vis", "audio", "mtp")) for word in words)
        if not words or is_of_a_tower or numbers[:1] not in ([], [str(layers // 2)]):
            continue
        module = words[-2] if words[-1] in ("o_proj", "down_proj") and len(words) > 1 else words[-1]
        if module in ("self_attn", "linear_attn"):
            parts.add("attention")
        elif module in ("shared_expert", "shared_experts"):
            parts.add("shared")
        elif module == "mlp" or {"mlp", "down", "_proj"} <= set(words):
            parts.add("dense")
    return tuple(sorted(parts))
