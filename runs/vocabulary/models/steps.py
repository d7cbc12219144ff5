"""The primitives that one GPU runs for one pass through a model. docs/users/models.md has the rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal, NamedTuple

from runs.vocabulary.models.setting import Setting
from runs.vocabulary.models.sizes import Part, Sizes, Weights
from runs.vocabulary.models.splitting import check_split, kv_heads_each
from runs.vocabulary.primitives import PrimitiveCase, variant_of

Role = Literal["attention", "projections", "feed-forward", "head", "other"]

# Each as a primitive's dtype and variant, where it is not just a dtype.
_QUANTIZED = {
    "fp8-block": ("fp8", "block-scales"),
    "mxfp4": ("mxfp4", "weights-only"),
    "int4": ("int4", "weights-only"),
}
# A config does not say how evenly tokens reach the experts. This is the routing that is measured most.
ROUTING = "power-law-1.01"
# The KV rank, and the widths of a key, its rotated part and a value, that the MLA primitives stand for.
_MLA_SIZES = (512, 128, 64, 128)


@dataclass(frozen=True)
class Step:
    name: str
    role: Role
    case: PrimitiveCase
    count: int


class _Heads(NamedTuple):
    """The attention of some of the layers, on one GPU."""

    layers: int
    kv_heads: int
    head_dim: int
    rope_dim: int
    window: int = 0
    keys_are_values: bool = False


def steps_of(sizes: Sizes, setting: Setting) -> list[Step]:
    """In the order of a layer. Raises BadSetting."""
    check_split(sizes, setting.tp, setting.ep)
    planner = _Planner(sizes, setting)
    attention = planner.latent_attention() if sizes.kind == "mla" else planner.attention()
    parts = (attention, planner.linear_attention(), planner.feed_forward(), planner.head(), planner.norms())
    merged: dict[tuple[str, str], Step] = {}
    for step in (step for part in parts for step in part if step.count):
        same = merged.get((step.name, step.case.key))
        merged[step.name, step.case.key] = replace(step, count=step.count + same.count) if same else step
    return list(merged.values())


def has_measurable_latent_attention(sizes: Sizes) -> bool:
    widths = (sizes.kv_rank, sizes.head_dim, sizes.rope_dim, sizes.value_dim)
    return widths == _MLA_SIZES and not sizes.traits.has_sparse_attention


def weights_of(sizes: Sizes, setting: Setting, part: Part) -> Weights:
    """A model is trained unquantized, unless other weights are asked for."""
    if setting.weights:
        return setting.weights
    if sizes.quantization == "" or sizes.quantization == "unknown":
        return sizes.dtype
    return sizes.dtype if setting.phase == "training" or part in sizes.unquantized else sizes.quantization


def activations_of(sizes: Sizes, setting: Setting) -> str:
    return setting.weights if setting.weights in ("bf16", "fp16", "fp32") else sizes.dtype


def has_fp8_cache(sizes: Sizes, setting: Setting) -> bool:
    is_wanted = setting.kv_cache == "fp8" if setting.kv_cache else sizes.fp8_cache
    return is_wanted and setting.phase != "training"


class _Planner:
    def __init__(self, sizes: Sizes, setting: Setting) -> None:
        self.sizes, self.setting = sizes, setting
        self.tokens, self.tp = setting.tokens, setting.tp
        self.heads = sizes.heads // setting.tp
        self.dtype = activations_of(sizes, setting)
        self.is_training = setting.phase == "training"
        self.pass_name = "full" if self.is_training else "forward"
        self.cache = "fp8-kv" if has_fp8_cache(sizes, setting) else ""
        self.attention_phase = "decode" if setting.phase == "decode" else "prefill"

    def attention(self) -> Iterator[Step]:
        sizes, traits, kinds = self.sizes, self.sizes.traits, self._kinds_of_attention()
        for kind in kinds:
            queries = self.heads * (2 if traits.has_output_gate else 1)
            keys_and_values = kind.kv_heads * (1 if kind.keys_are_values else 2)
            width = (queries + keys_and_values) * kind.head_dim
            yield from self._linear("QKV projection", "attention", width, sizes.hidden, kind.layers)
        for kind in kinds:
            # A window that holds the whole context is no window.
            window = kind.window if kind.window < self.setting.length else 0
            is_chunked = window and traits.has_chunked_attention
            if is_chunked:
                name = "Chunked attention"
            elif window:
                name = "Sliding-window attention"
            else:
                name = "Attention"
            heads = {"heads": self.heads, "kv_heads": kind.kv_heads, "head_dim": kind.head_dim, "window": window}
            yield self._attend(name, "attention", heads, kind.layers, "chunked" if is_chunked else "")
        for kind in kinds:
            width = self.heads * kind.head_dim
            yield from self._linear("Output projection", "attention", sizes.hidden, width, kind.layers)

    def latent_attention(self) -> Iterator[Step]:
        sizes, layers = self.sizes, self.sizes.layers
        queries = self.heads * (sizes.head_dim + sizes.rope_dim)
        latents = sizes.query_rank + sizes.kv_rank + sizes.rope_dim
        yield from self._linear("Down to the latents", "attention", latents, sizes.hidden, layers)
        yield from self._linear("Query projection", "attention", queries, sizes.query_rank or sizes.hidden, layers)
        if self.setting.phase != "decode":
            width = self.heads * (sizes.head_dim + sizes.value_dim)
            yield from self._linear("Key and value projection", "attention", width, sizes.kv_rank, layers)
        if has_measurable_latent_attention(sizes):
            yield self._attend("Attention", "mla", {"heads": self.heads}, layers)
        yield from self._linear("Output projection", "attention", sizes.hidden, self.heads * sizes.value_dim, layers)

    def linear_attention(self) -> Iterator[Step]:
        """Only its projections. Queries are as wide as keys, and the output's gate as values."""
        sizes, layers = self.sizes, self.sizes.linear_layers
        keys, values = sizes.linear_keys // self.tp, sizes.linear_values // self.tp
        yield from self._linear("Into linear attention", "attention", 2 * (keys + values), sizes.hidden, layers)
        yield from self._linear("Out of linear attention", "attention", sizes.hidden, values, layers)

    def feed_forward(self) -> Iterator[Step]:
        sizes, layers = self.sizes, self.sizes.expert_layers
        dense, shared = sizes.intermediate // self.tp, sizes.shared_intermediate // self.tp
        yield from self._linear("Gate and up", "dense", 2 * dense, sizes.hidden, sizes.dense_layers)
        yield from self._linear("Down", "dense", sizes.hidden, dense, sizes.dense_layers)
        yield from self._gemms("Router", "feed-forward", self.dtype, (self.tokens, sizes.experts, sizes.hidden), layers)
        dtype, variant = _dtype_and_variant(weights_of(sizes, self.setting, "experts"))
        layer = {"hidden": sizes.hidden, "intermediate": sizes.expert_intermediate, "experts": sizes.experts}
        split = {"top_k": sizes.top_k, "tp": self.tp // self.setting.ep, "ep": self.setting.ep}
        axes = {"tokens": self.tokens, **layer, **split}
        case = PrimitiveCase("moe", axes, dtype, self.pass_name, variant_of(variant, ROUTING))
        yield Step("Experts", "feed-forward", case, layers)
        if shared:
            yield from self._linear("Shared gate and up", "shared", 2 * shared, sizes.hidden, layers)
            yield from self._linear("Shared down", "shared", sizes.hidden, shared, layers)

    def head(self) -> Iterator[Step]:
        """Serving needs the logits of each sequence's last token only. A vocabulary is padded until it divides."""
        tokens = self.tokens if self.is_training else self.setting.batch
        vocabulary = ceil(self.sizes.vocabulary / self.tp)
        yield from self._gemms("Head", "head", self.dtype, (tokens, vocabulary, self.sizes.hidden), 1)
        if self.is_training:
            yield replace(self._rows("Loss", "cross-entropy", 1, vocabulary=vocabulary), role="head")

    def norms(self) -> Iterator[Step]:
        """And the other steps that only read and write each token's vector."""
        sizes, traits = self.sizes, self.sizes.traits
        yield self._rows("Norms", "rmsnorm", traits.norms_per_layer * sizes.layers + 1, hidden=sizes.hidden)
        if sizes.kind == "mla":
            for name, rank in (("Query latent's norm", sizes.query_rank), ("KV latent's norm", sizes.kv_rank)):
                yield self._rows(name, "rmsnorm", sizes.layers if rank else 0, hidden=rank)
            rotated = [_Heads(sizes.layers, kv_heads=1, head_dim=sizes.head_dim, rope_dim=sizes.rope_dim)]
        else:
            rotated = [kind for kind in self._kinds_of_attention() if kind.window or not traits.has_chunked_attention]
        if traits.qk_norm and not sizes.skips_qk_norm:
            for kind in rotated:
                yield self._head_norm("Query norm", self.heads, kind)
                yield self._head_norm("Key norm", kind.kv_heads, kind)
        for kind in rotated:
            heads = {"heads": self.heads, "kv_heads": kind.kv_heads, "head_dim": kind.rope_dim}
            yield self._rows("Rotary embedding", "rope", kind.layers, **heads)
        yield self._rows("Activation", traits.activation, sizes.dense_layers, hidden=sizes.intermediate // self.tp)
        if shared := sizes.shared_intermediate // self.tp:
            yield self._rows("Shared activation", traits.activation, sizes.expert_layers, hidden=shared)

    def _kinds_of_attention(self) -> list[_Heads]:
        sizes = self.sizes
        kv_heads, rope_dim = kv_heads_each(sizes.kv_heads, self.tp), sizes.rope_dim or sizes.head_dim
        full = _Heads(
            sizes.full_layers,
            kv_heads=kv_heads_each(sizes.full_kv_heads or sizes.kv_heads, self.tp),
            head_dim=sizes.full_head_dim or sizes.head_dim,
            rope_dim=sizes.full_rope_dim or sizes.full_head_dim or rope_dim,
            keys_are_values=sizes.full_keys_are_values,
        )
        return [full, _Heads(sizes.window_layers, kv_heads, sizes.head_dim, rope_dim, sizes.window)]

    def _attend(self, name: str, family: str, heads: dict[str, int], layers: int, variant: str = "") -> Step:
        axes = {"batch": self.setting.batch, "context": self.setting.length, **heads}
        primitive = f"{family}-{self.attention_phase}"
        case = PrimitiveCase(primitive, axes, self.dtype, self.pass_name, variant_of(self.cache, variant))
        return Step(name, "attention", case, layers)

    def _linear(self, name: str, part: Part, n: int, k: int, count: int) -> Iterator[Step]:
        role: Role = "projections" if part == "attention" else "feed-forward"
        return self._gemms(name, role, weights_of(self.sizes, self.setting, part), (self.tokens, n, k), count)

    def _gemms(self, name: str, role: Role, weights: str, shape: tuple[int, int, int], count: int) -> Iterator[Step]:
        """A linear layer's backward pass is two more products, which are measured as any other."""
        m, n, k = shape
        shapes = {name: shape}
        if self.is_training:
            shapes |= {f"{name}, input gradient": (m, k, n), f"{name}, weight gradient": (n, k, m)}
        dtype, variant = _dtype_and_variant(weights)
        for title, sizes in shapes.items():
            case = PrimitiveCase("gemm", dict(zip("mnk", sizes, strict=True)), dtype, variant=variant)
            yield Step(title, role, case, count)

    def _head_norm(self, name: str, heads: int, kind: _Heads) -> Step:
        if self.sizes.traits.qk_norm == "all-heads":
            return self._rows(name, "rmsnorm", kind.layers, hidden=heads * kind.head_dim)
        return self._rows(name, "rmsnorm", kind.layers, tokens=self.tokens * heads, hidden=kind.head_dim)

    def _rows(self, name: str, primitive: str, count: int, **axes: int) -> Step:
        case = PrimitiveCase(primitive, {"tokens": self.tokens, **axes}, self.dtype, self.pass_name)
        return Step(name, "other", case, count)


def _dtype_and_variant(weights: str) -> tuple[str, str]:
    return _QUANTIZED.get(weights, (weights, ""))
