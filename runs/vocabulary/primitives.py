"""Primitives: what an operation computes, whoever measured it. Nothing here enters a digest, so all of it may grow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

# A fused loss works out its gradients in the forward pass, which leaves its backward pass almost nothing to do.
LOSSES = ("cross-entropy", "fused-linear-cross-entropy")
# The same holds for operations of these families.
LOSS_FAMILIES = ("loss", "cross-entropy", "kl-divergence", "cosine-similarity-loss")
# No tensor is longer, and the formulas then stay within what a float can hold.
LARGEST_SIZE = 10**12


@dataclass(frozen=True)
class Primitive:
    slug: str
    title: str
    summary: str
    axes: tuple[str, ...]
    # The axis that grows with the load, while the model fixes the others.
    size_axis: str
    # Operations of these families that do not map to it are listed as related.
    families: tuple[str, ...]

    @property
    def usual_pass(self) -> str:
        """What pages show unless another is asked for."""
        return "full" if self.slug in LOSSES else "forward"


_ROWS = ("tokens", "hidden")
_MLP = ("tokens", "hidden", "intermediate")
_ATTENTION = ("batch", "context", "heads", "kv_heads", "head_dim", "window")
_MLA = ("batch", "context", "heads")
_ATTENTION_FAMILIES = ("attention", "paged-attention")

_ALL = (
    Primitive(
        "gemm",
        "GEMM",
        "The product of an m × k and a k × n matrix, as in a linear layer that is given m tokens.",
        axes=("m", "n", "k"),
        size_axis="m",
        families=("gemm",),
    ),
    Primitive(
        "attention-prefill",
        "Prefill attention",
        "Causal attention over whole prompts, each of the same length.",
        axes=_ATTENTION,
        size_axis="context",
        families=_ATTENTION_FAMILIES,
    ),
    Primitive(
        "attention-decode",
        "Decode attention",
        "Attention from one new token of each sequence to its KV cache.",
        axes=_ATTENTION,
        size_axis="batch",
        families=_ATTENTION_FAMILIES,
    ),
    Primitive(
        "mla-prefill",
        "MLA prefill",
        "DeepSeek's multi-head latent attention over whole prompts, with keys of 192 and values of 128.",
        axes=_MLA,
        size_axis="context",
        families=_ATTENTION_FAMILIES,
    ),
    Primitive(
        "mla-decode",
        "MLA decode",
        "DeepSeek's multi-head latent attention from one new token to a cache of 576 values a token.",
        axes=_MLA,
        size_axis="batch",
        families=_ATTENTION_FAMILIES,
    ),
    Primitive(
        "moe",
        "Mixture of experts",
        "One GPU's share of a layer that sends each token through top_k of its experts.",
        axes=("tokens", "hidden", "intermediate", "experts", "top_k", "tp", "ep"),
        size_axis="tokens",
        families=("moe",),
    ),
    Primitive(
        "rmsnorm",
        "RMSNorm",
        "Divides each token's vector by its root mean square, and scales it.",
        axes=_ROWS,
        size_axis="tokens",
        families=("rmsnorm",),
    ),
    Primitive(
        "fused-add-rmsnorm",
        "Fused add and RMSNorm",
        "Adds the residual to each token's vector, and applies RMSNorm to the sum.",
        axes=_ROWS,
        size_axis="tokens",
        families=("rmsnorm",),
    ),
    Primitive(
        "layernorm",
        "LayerNorm",
        "Brings each token's vector to mean 0 and variance 1, then scales and shifts it.",
        axes=_ROWS,
        size_axis="tokens",
        families=("layernorm",),
    ),
    Primitive(
        "softmax",
        "Softmax",
        "Turns each row into probabilities.",
        axes=_ROWS,
        size_axis="tokens",
        families=("softmax",),
    ),
    Primitive(
        "rope",
        "Rotary embedding",
        "Rotates each token's queries and keys by angles that depend on its position (RoPE).",
        axes=("tokens", "heads", "kv_heads", "head_dim"),
        size_axis="tokens",
        families=("rope",),
    ),
    Primitive(
        "swiglu",
        "SwiGLU",
        "The activation alone: SiLU of the gate, times the other projection. “hidden” is the width of each.",
        axes=_ROWS,
        size_axis="tokens",
        families=("activation",),
    ),
    Primitive(
        "geglu",
        "GeGLU",
        "The activation alone: GELU of the gate, times the other projection. “hidden” is the width of each.",
        axes=_ROWS,
        size_axis="tokens",
        families=("activation",),
    ),
    Primitive(
        "swiglu-mlp",
        "SwiGLU feed-forward block",
        "A whole feed-forward block: the gate, up and down projections, with SwiGLU between them.",
        axes=_MLP,
        size_axis="tokens",
        families=(),
    ),
    Primitive(
        "geglu-mlp",
        "GeGLU feed-forward block",
        "A whole feed-forward block: the gate, up and down projections, with GeGLU between them.",
        axes=_MLP,
        size_axis="tokens",
        families=(),
    ),
    Primitive(
        "cross-entropy",
        "Cross-entropy",
        "The loss of each token's logits against its target.",
        axes=("tokens", "vocabulary"),
        size_axis="tokens",
        families=("cross-entropy",),
    ),
    Primitive(
        "fused-linear-cross-entropy",
        "Fused linear cross-entropy",
        "A model's head and its loss together, so that the logits need never be stored whole.",
        axes=("tokens", "vocabulary", "hidden"),
        size_axis="tokens",
        families=("cross-entropy", "loss"),
    ),
)
PRIMITIVES = {primitive.slug: primitive for primitive in _ALL}

PASSES = {"forward": "forward pass", "backward": "backward pass", "full": "forward and backward pass"}
POWER_LAW = "power-law-"
# Whatever changes the work besides axes, dtype and pass. A case lists its codes in this order.
VARIANTS = {
    "block-scales": "block scales",
    "static-scales": "static scales",
    "smoothquant": "SmoothQuant",
    "weights-only": "only the weights quantised",
    "fp8-activations": "FP8 activations",
    "mxfp8-activations": "MXFP8 activations",
    "fp8-kv": "FP8 KV cache",
    "uneven": "sequences of uneven length",
    "value-dim-128": "128-wide values",
    "chunked": "fixed chunks in place of a sliding window",
    "absorbed": "absorbed weights",
    "projections": "with the latent projections",
    "ungated": "experts without a gate",
    "unfinalized": "without the final weighted sum",
    "balanced": "balanced routing",
    "uniform": "uniformly random routing",
    "with-router": "with the choice of experts",
    f"{POWER_LAW}1.01": "power-law 1.01 routing",
    f"{POWER_LAW}1.2": "power-law 1.2 routing",
    "no-residual-output": "without writing the new residual",
    "no-grad": "without gradients",
}
# A shape's label leaves out an axis that has this value, and a submitter need not state it.
AXIS_DEFAULTS = {"window": 0, "tp": 1, "ep": 1}


def is_possible_size(axis: str, size: int) -> bool:
    return 0 < size <= LARGEST_SIZE or size == AXIS_DEFAULTS.get(axis)


def selection_label(dtype: str, pass_name: str, variant: str) -> str:
    return ", ".join(filter(None, [dtype, PASSES[pass_name], variant_label(variant)]))


def variant_of(*codes: str) -> str:
    """Empty codes are left out."""
    return "+".join(sorted(filter(None, codes), key=list(VARIANTS).index))


def variant_codes(variant: str) -> list[str]:
    return variant.split("+") if variant else []


def variant_label(variant: str) -> str:
    return ", ".join(VARIANTS.get(code, code) for code in variant_codes(variant))


def splits_a_loss(slug: str, pass_name: str, variant: str) -> bool:
    """Then two kernels need not have done the same part of the work."""
    return slug in LOSSES and pass_name != "full" and "no-grad" not in variant_codes(variant)


@dataclass(frozen=True)
class PrimitiveCase:
    """All that two runs on one GPU must share to compete for "fastest known"."""

    primitive: str
    axes: Mapping[str, int] = field(hash=False)
    # A name from runs.vocabulary.dtypes, or empty if the source does not say.
    dtype: str
    pass_name: str = "forward"
    variant: str = ""

    @property
    def definition(self) -> Primitive:
        return PRIMITIVES[self.primitive]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.axes[name] for name in self.definition.axes)

    @cached_property
    def key(self) -> str:
        """Such as `gemm/forward/bf16//64,4096,4096`."""
        return self.key_of(self.primitive, self.pass_name, self.dtype, self.variant, self.sizes)

    @staticmethod
    def key_of(primitive: str, pass_name: str, dtype: str, variant: str, sizes: Iterable[int]) -> str:
        return f"{primitive}/{pass_name}/{dtype}/{variant}/{','.join(map(str, sizes))}"

    # Publishing asks for each key of a batch several times.
    @staticmethod
    @lru_cache(1024)
    def from_key(key: str) -> "PrimitiveCase":
        primitive, pass_name, dtype, variant, sizes = key.split("/")
        axes = dict(zip(PRIMITIVES[primitive].axes, map(int, sizes.split(",")), strict=True))
        return PrimitiveCase(primitive, axes, dtype, pass_name, variant)

    @property
    def shape_label(self) -> str:
        axes, names = self.axes, self.definition.axes
        return " · ".join([f"{name} = {axes[name]}" for name in names if axes[name] != AXIS_DEFAULTS.get(name)])

    def has(self, variant_code: str) -> bool:
        return variant_code in variant_codes(self.variant)
