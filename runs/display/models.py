"""A model's sizes in words."""

from collections.abc import Iterator

from runs.display.roofline import format_memory
from runs.vocabulary.models.footprint import Footprint, parameter_count
from runs.vocabulary.models.setting import WEIGHTS, Setting
from runs.vocabulary.models.sizes import Sizes

_PARTS = {"attention": "attention", "dense": "dense layers", "shared": "shared experts", "experts": "experts"}


def format_parameters(count: int) -> str:
    """Such as 8.0B or 671B."""
    billions = count / 1e9
    return f"{billions:.1f}B" if billions < 100 else f"{billions:,.0f}B"


def released_weights(sizes: Sizes) -> str:
    if sizes.quantization == "":
        return sizes.dtype
    if sizes.quantization == "unknown":
        return f"quantized in a way that this site does not know, and planned as {sizes.dtype}"
    spared = " and ".join(_PARTS[part] for part in sizes.unquantized)
    return WEIGHTS[sizes.quantization] + (f", with {spared} in {sizes.dtype}" if spared else "")


def setting_in_words(setting: Setting) -> str:
    sequences = f"{setting.batch:,} sequence{'' if setting.batch == 1 else 's'} of {setting.length:,} tokens"
    return {
        "decode": f"One new token for {'' if setting.batch == 1 else 'each of '}{sequences}",
        "prefill": f"Prefill of {sequences}",
        "training": f"One forward and backward pass over {sequences}",
    }[setting.phase]


def memory_in_words(footprint: Footprint, memory_bytes: int | None) -> str:
    cache = f" and the KV cache {format_memory(footprint.cache_bytes)}" if footprint.cache_bytes else ""
    available = f", of {format_memory(memory_bytes)}" if memory_bytes else ""
    return f"Weights take about {format_memory(footprint.weights_bytes)}{cache}{available}."


def attention_in_words(sizes: Sizes) -> str:
    if sizes.kind == "mla":
        return f"{sizes.heads} heads, latent of {sizes.kv_rank}"
    return f"{sizes.heads} heads of {sizes.head_dim}, {sizes.kv_heads} KV"


def feed_forward_in_words(sizes: Sizes) -> str:
    if sizes.expert_layers:
        return f"{sizes.top_k} of {sizes.experts:,} experts of {sizes.expert_intermediate:,}"
    return f"{sizes.intermediate:,}"


def facts_of(sizes: Sizes) -> Iterator[tuple[str, str]]:
    yield "architecture", sizes.architecture
    yield "parameters", f"about {format_parameters(parameter_count(sizes))}"
    yield "layers", f"{sizes.layers}, of width {sizes.hidden:,}"
    yield "attention", attention_in_words(sizes)
    if sizes.window_layers:
        yield (
            "window" if sizes.sliding_window else "chunks",
            f"{sizes.window:,} tokens, in {sizes.window_layers} layers",
        )
    if sizes.full_head_dim:
        heads = f"heads of {sizes.full_head_dim}, {sizes.full_kv_heads or sizes.kv_heads} KV"
        yield "full attention", f"{heads}, in {sizes.full_layers} layers"
    if sizes.dense_layers:
        yield "feed-forward", f"{sizes.intermediate:,} wide, in {sizes.dense_layers} layers"
    if sizes.expert_layers:
        yield "experts", f"{feed_forward_in_words(sizes)}, in {sizes.expert_layers} layers"
    if sizes.shared_intermediate:
        yield "shared expert", f"{sizes.shared_intermediate:,} wide"
    yield "vocabulary", f"{sizes.vocabulary:,}" + (", with a tied head" if sizes.tied_head else "")
    yield "weights", released_weights(sizes)
