"""Each primitive's FLOPs and bytes, as sums of products, so that a page shows the very arithmetic that was done."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from runs.policy.routing import experts_hit
from runs.vocabulary.primitives import LOSSES, PrimitiveCase

# A factor and what it counts. A bare number has no name.
Factor = tuple[float, str]

_ELEMENT_BYTES = {
    "fp64": 8,
    "fp32": 4,
    "fp16": 2,
    "bf16": 2,
    "fp8": 1,
    "int8": 1,
    "nvfp4": 0.5,
    "mxfp4": 0.5,
    "int4": 0.5,
}
_PEAK_DTYPES = {"nvfp4": "fp4", "mxfp4": "fp4"}
_ACTIVATION_DTYPES = {"weights-only": "bf16", "fp8-activations": "fp8", "mxfp8-activations": "fp8"}
# The backward pass of a product is two products: one for each operand's gradient.
_PRODUCTS = {"forward": 1, "backward": 2, "full": 3}
# How many tensors of a row for each token are read or written. A backward pass needs the output's gradient, the
# input's, and what the forward pass saved.
_TENSORS_MOVED = {
    "rmsnorm": {"forward": 2, "backward": 3, "full": 4},
    "layernorm": {"forward": 2, "backward": 3, "full": 4},
    "softmax": {"forward": 2, "backward": 3, "full": 4},
    "fused-add-rmsnorm": {"forward": 4, "backward": 3, "full": 6},
    "swiglu": {"forward": 3, "backward": 5, "full": 6},
    "geglu": {"forward": 3, "backward": 5, "full": 6},
    "rope": {"forward": 2, "backward": 2, "full": 4},
    "cross-entropy": {"forward": 1, "full": 2},
}
_WEIGHT_VECTORS = {"rmsnorm": 1, "fused-add-rmsnorm": 1, "layernorm": 2}
# MLA's cache has a latent vector of 512 and a rotary part of 64 for each token.
_LATENT, _LATENT_KEY = 512, 576
_MLA_KEY, _MLA_VALUE = 192, 128


class Term(NamedTuple):
    name: str
    factors: list[Factor]
    # How many of its bytes no algorithm can avoid reading.
    certain_reads: float = 0

    @property
    def value(self) -> float:
        return prod(number for number, _ in self.factors)

    def __str__(self) -> str:
        product = " × ".join(f"{number:,.15g} {unit}".strip() for number, unit in self.factors)
        return f"{self.name} ({product})" if self.name else product


class Terms(NamedTuple):
    flops: list[Term]
    bytes: list[Term]
    peak_dtype: str


@dataclass(frozen=True)
class _Operands:
    """Builds the terms of one case."""

    case: PrimitiveCase
    activation_dtype: str

    def sizes(self, *axes: str) -> list[Factor]:
        return [(self.case.axes[name], name) for name in axes]

    def products(self, *factors: Factor) -> Term:
        """A multiplication and an addition for each element."""
        repeats = _PRODUCTS[self.case.pass_name]
        return Term("", [(2, ""), *factors, *([(repeats, "for this pass")] if repeats > 1 else [])])

    def input(self, name: str, *factors: Factor) -> Term:
        return self._read(name, factors, _bytes_of(self.activation_dtype))

    def weights(self, *factors: Factor) -> Term:
        return self._read("weights", factors, _bytes_of(self.case.dtype))

    def cache(self, name: str, *factors: Factor) -> Term:
        return self._read(name, factors, 1 if self.case.has("fp8-kv") else _bytes_of(self.activation_dtype))

    def output(self, *factors: Factor) -> Term:
        """Quantised products give 16 bits. A backward pass reads the output's gradient in its place."""
        size = max(2, _bytes_of(self.activation_dtype))
        gradient = [(2, "with its gradient")] if self.case.pass_name == "full" else []
        return Term("output", [*factors, (size, "B"), *gradient])

    def _read(self, name: str, factors: tuple[Factor, ...], size: float) -> Term:
        gradient = [] if self.case.pass_name == "forward" else [(2, "with the gradient")]
        tensor = Term(name, [*factors, (size, "B")])
        return Term(name, [*tensor.factors, *gradient], certain_reads=tensor.value)


Formula = tuple[list[Term], list[Term]]


def terms_of(case: PrimitiveCase) -> Terms | None:
    if not _bytes_of(case.dtype) or (case.primitive in LOSSES and case.pass_name == "backward"):
        return None
    activation_dtype = next((dtype for code, dtype in _ACTIVATION_DTYPES.items() if case.has(code)), case.dtype)
    flops, traffic = _FORMULAS[case.primitive](_Operands(case, activation_dtype))
    return Terms(flops, traffic, _PEAK_DTYPES.get(activation_dtype, activation_dtype))


def _bytes_of(dtype: str) -> float:
    return _ELEMENT_BYTES.get(dtype, 0)


def _gemm(of: _Operands) -> Formula:
    m, n, k = of.sizes("m", "n", "k")
    return [of.products(m, n, k)], [of.input("input", m, k), of.weights(n, k), of.output(m, n)]


def _feed_forward(of: _Operands) -> Formula:
    tokens, hidden, intermediate = of.sizes("tokens", "hidden", "intermediate")
    matrices = [(3, "matrices"), hidden, intermediate]
    traffic = [of.input("input", tokens, hidden), of.weights(*matrices), of.output(tokens, hidden)]
    return [of.products(tokens, *matrices)], traffic


def _linear_cross_entropy(of: _Operands) -> Formula:
    tokens, vocabulary, hidden = of.sizes("tokens", "vocabulary", "hidden")
    return [of.products(tokens, vocabulary, hidden)], [
        of.input("input", tokens, hidden),
        of.weights(vocabulary, hidden),
    ]


def _moe(of: _Operands) -> Formula:
    axes = of.case.axes
    tokens, hidden = of.sizes("tokens", "hidden")
    width = (axes["intermediate"] / axes["tp"], "intermediate on this GPU")
    expert = [(2 if of.case.has("ungated") else 3, "matrices"), hidden, width]
    visits = (axes["tokens"] * axes["top_k"] / axes["ep"], "tokens routed to this GPU's experts")
    hit = (max(1, experts_hit(of.case) // axes["ep"]), "experts hit")
    traffic = [of.input("input", tokens, hidden), of.weights(hit, *expert), of.output(tokens, hidden)]
    # The routing is only estimated, and it decides which tokens and experts this GPU reads.
    traffic = [term._replace(certain_reads=0) for term in traffic]
    return [of.products(visits, *expert)], traffic


def _row_by_row(of: _Operands) -> Formula:
    case, size = of.case, (_bytes_of(of.case.dtype), "B")
    if case.primitive == "rope":
        row = [(case.axes["heads"] + case.axes["kv_heads"], "query and key heads"), *of.sizes("head_dim")]
    else:
        row = of.sizes("vocabulary" if case.primitive == "cross-entropy" else "hidden")
    count = _TENSORS_MOVED[case.primitive][case.pass_name]
    if case.primitive == "fused-add-rmsnorm" and case.has("no-residual-output"):
        count -= 1
    tensor = Term("", [*of.sizes("tokens"), *row, size])
    tensors = (count, "tensors" if count > 1 else "tensor")
    traffic = [Term("inputs and outputs", [tensors, *tensor.factors], certain_reads=tensor.value)]
    if vectors := _WEIGHT_VECTORS.get(case.primitive):
        traffic.append(of.weights((vectors, ""), *row) if vectors > 1 else of.weights(*row))
    return [], traffic


def _attention(of: _Operands) -> Formula:
    case = of.case
    batch, heads, kv_heads = of.sizes("batch", "heads", "kv_heads")
    key_width = case.axes["head_dim"]
    value_width = 128 if case.has("value-dim-128") else key_width
    queries, keys, pairs = _attended(case)
    both_widths = (key_width + value_width, "key and value width")
    traffic = [
        of.input("queries", batch, *queries, heads, (key_width, "wide")),
        of.cache("keys and values", batch, keys, kv_heads, both_widths),
        of.output(batch, *queries, heads, (value_width, "wide")),
    ]
    return [of.products(batch, heads, pairs, both_widths)], traffic


def _mla(of: _Operands) -> Formula:
    """The latent projections are not counted, where a kernel includes them. That only lowers the floor."""
    case = of.case
    batch, heads = of.sizes("batch", "heads")
    queries, keys, pairs = _attended(case)
    is_absorbed = case.primitive == "mla-decode" or case.has("absorbed")
    key_width, value_width = (_LATENT_KEY, _LATENT) if is_absorbed else (_MLA_KEY, _MLA_VALUE)
    both_widths = (key_width + value_width, "key and value width")
    if is_absorbed or case.has("projections"):
        cache = of.cache("latent cache", batch, keys, (_LATENT_KEY, "wide"))
    else:
        cache = of.cache("keys and values", batch, keys, heads, both_widths)
    query_width, output_width = (_MLA_KEY, _MLA_VALUE) if case.has("projections") else (key_width, value_width)
    traffic = [
        of.input("queries", batch, *queries, heads, (query_width, "wide")),
        cache,
        of.output(batch, *queries, heads, (output_width, "wide")),
    ]
    return [of.products(batch, heads, pairs, both_widths)], traffic


def _attended(case: PrimitiveCase) -> tuple[list[Factor], Factor, Factor]:
    """For one sequence: its queries, the keys that are read, and the pairs of a query and a key."""
    context = case.axes["context"]
    reach = min(case.axes.get("window") or context, context)
    if case.primitive.endswith("decode"):
        in_reach = (context - 1) % reach + 1 if case.has("chunked") else reach
        return [], (in_reach, "cached tokens"), (in_reach, "cached tokens")
    # Causal attention does half the work: a triangle, which a window cuts down to a band.
    pairs = context * reach / 2 if case.has("chunked") else context * reach - reach * reach / 2
    return [(context, "tokens")], (context, "tokens"), (pairs, "causal pairs of tokens")


_FORMULAS: dict[str, Callable[[_Operands], Formula]] = {
    "gemm": _gemm,
    "attention-prefill": _attention,
    "attention-decode": _attention,
    "mla-prefill": _mla,
    "mla-decode": _mla,
    "moe": _moe,
    "swiglu-mlp": _feed_forward,
    "geglu-mlp": _feed_forward,
    "fused-linear-cross-entropy": _linear_cross_entropy,
    **dict.fromkeys(_TENSORS_MOVED, _row_by_row),
}
