"""The field's words for each primitive."""

from dataclasses import dataclass
from functools import cache

from runs.search.filters import Filter, Query
from runs.search.index.facets import SHAPE_VARIANTS
from runs.search.words import words_of
from runs.vocabulary.primitives import VARIANTS

_PREFILL, _DECODE = "attention-prefill", "attention-decode"
# Names, in any order of their words, and the primitives that each may mean, the likeliest first.
# Of two names with as many words, the earlier wins.
_NAMES = {
    ("mla-decode",): "mla decode, mla generation, latent attention decode",
    ("mla-prefill",): "mla prefill, latent attention prefill",
    ("mla-decode", "mla-prefill"): "mla, latent attention, mla attention, mla paged attention, mla kv cache",
    ("fused-linear-cross-entropy",): "linear cross entropy, linear ce, lm head cross entropy, chunked cross entropy",
    ("cross-entropy",): "cross entropy, ce loss",
    ("fused-add-rmsnorm",): "add rmsnorm, residual rmsnorm",
    (_DECODE,): "decode attention, generation attention, kv cache, kvcache, paged attention, flash decode",
    (_PREFILL,): "prefill attention, prompt attention, prefill attention kv cache, prefill paged attention",
    ("moe",): "moe, experts, expert, grouped gemm",
    ("rmsnorm",): "rmsnorm, rms",
    ("layernorm",): "layernorm, ln",
    ("softmax",): "softmax",
    ("rope",): "rope",
    ("swiglu",): "silu mul, silu multiply, act mul, swiglu activation, gated activation, gated silu",
    ("geglu",): "gelu mul, geglu activation, gated gelu",
    ("swiglu-mlp",): "swiglu mlp, swiglu ffn, gated mlp",
    ("geglu-mlp",): "geglu mlp, geglu ffn",
    ("swiglu", "swiglu-mlp"): "swiglu",
    ("geglu", "geglu-mlp"): "geglu",
    ("swiglu-mlp", "geglu-mlp"): "ffn",
    (_PREFILL, _DECODE): "attention, mha, fmha, gqa, mqa, swa, sliding window",
    ("gemm",): "gemm, linear, dense layer, fully connected, projection, lm head, qkv",
}
# Without any name above, these alone mean attention.
_PHASES = {"decode": _DECODE, "prefill": _PREFILL}
# Words that are true of every case of a primitive, by the start of its slug.
_ALWAYS_TRUE = {
    "": "llm transformer layer fused inference training serving function func plain standard normal regular",
    "attention": "attention causal self decode prefill paged kv cache gqa mha mqa query multi head multihead context",
    "mla": "attention multi head multihead latent causal paged kv cache mla",
    "moe": "grouped gemm experts expert moe sparse routed mlp ffn",
    "gemm": "dense general linear projection gemm",
    "rope": "position positional embedding encoding apply pos emb",
    "cross-entropy": "loss softmax",
    "fused-linear": "loss",
    "fused-add": "add residual",
    "rmsnorm": "norm",
    "swiglu": "activation block",
    "geglu": "activation block",
}
_VARIANT_NAMES = {
    "gqa": "gqa",
    "mha": "mha",
    "mqa": "mqa",
    "sliding-window": "sliding window, sliding, swa, windowed, local",
    "uneven": "ragged, varlen",
    "block-scales": "blockwise, block scales, block scaled, block",
    "weights-only": "weights only, weight only",
    "smoothquant": "smoothquant",
    "absorbed": "absorbed",
}


@dataclass(frozen=True)
class Naming:
    # The likeliest first.
    primitives: tuple[str, ...]
    variants: list[Filter]
    # The words of the query that say something else.
    other_words: list[Filter]


def primitives_named(query: Query) -> Naming | None:
    words = set(query.values_of("word"))
    primitives: tuple[str, ...]
    if stated := query.values_of("primitive"):
        primitives, name = (stated[0],), frozenset[str]()
    elif found := max((each for each in _names() if each[1] <= words), key=lambda each: len(each[1]), default=None):
        primitives, name = found
    elif not words and (query.axes.keys() >= set("mnk") or any(s.count("x") == 2 for s in query.values_of("shape"))):
        primitives, name = ("gemm",), frozenset()
    else:
        primitives, name = tuple(slug for word, slug in _PHASES.items() if word in words), frozenset()
    if not primitives:
        return None
    phases = tuple(f"-{word}" for word in _PHASES if word in words)
    primitives = tuple(slug for slug in primitives if slug.endswith(phases)) or primitives
    rest = words - name - _always_true(primitives[0])
    variants = []
    for code, spellings in _VARIANT_NAMES.items():
        said = next((each for each in _word_sets(spellings) if each <= words and _can_have(primitives[0], code)), None)
        if said:
            variants.append(Filter.of("variant", code, (VARIANTS | SHAPE_VARIANTS)[code]))
            rest -= said
    return Naming(primitives, variants, [each for each in query.of_kind("word") if each.value in rest])


@cache
def name_words() -> frozenset[str]:
    return frozenset(word for text in (*_NAMES.values(), *_PHASES) for word in words_of(text))


@cache
def naming_words() -> frozenset[str]:
    """With those that may go with a name. No title need have them for a query to be understood."""
    texts = [*_ALWAYS_TRUE.values(), *_VARIANT_NAMES.values()]
    return name_words().union(word for text in texts for word in words_of(text))


def _can_have(primitive: str, variant: str) -> bool:
    if variant in SHAPE_VARIANTS:
        return primitive.startswith("attention")
    return primitive.startswith(("attention", "mla", "gemm", "moe"))


@cache
def _names() -> list[tuple[tuple[str, ...], frozenset[str]]]:
    return [(primitives, words) for primitives, names in _NAMES.items() for words in _word_sets(names)]


@cache
def _word_sets(names: str) -> list[frozenset[str]]:
    return [frozenset(words_of(name)) for name in names.split(", ")]


@cache
def _always_true(primitive: str) -> frozenset[str]:
    words = " ".join(text for start, text in _ALWAYS_TRUE.items() if primitive.startswith(start)).split()
    # A fused GEMM does something else as well.
    return frozenset(words) - ({"fused"} if primitive == "gemm" else set())
