"""The words of a title or a query, each in the one spelling that the index uses."""

import re
import unicodedata

_SPELLINGS = {
    "gemm": "matmul matmuls mm sgemm hgemm gemms addmm",
    "conv": "convolution convolutions convolutional",
    "pool": "pooling",
    "avg": "average",
    "transpose": "transposed",
    "swish": "silu",
    "norm": "normalization normalisation",
    "attention": "attn",
    "rope": "rotary",
    "div": "divergence",
    "batched": "batch",
    "reduction": "reduce",
    "decode": "decoding",
    "prefill": "prefilling",
    "projection": "proj",
    "multiplication": "multiplicative",
    "distill": "distillation",
    "quantization": "quant quantize quantisation",
    "embedding": "embeddings",
    "activation": "activations",
}
_SYNONYMS = {other: word for word, others in _SPELLINGS.items() for other in others.split()}
_ABBREVIATIONS = {
    "bmm": "batched gemm",
    "gemv": "matrix vector",
    "matvec": "matrix vector",
    "sdpa": "scaled dot product attention",
    "flce": "fused linear cross entropy",
    "lce": "linear cross entropy",
    "vit": "vision transformer",
    "gdn": "gated delta net",
    "vectoradd": "vector addition",
    "vecadd": "vector addition",
    "lmhead": "lm head",
    "xent": "cross entropy",
    "xentropy": "cross entropy",
    "kldiv": "kl div",
}
# Applied to words that are already in their one spelling.
_PHRASES = {
    **{f"{kind} norm": f"{kind}norm" for kind in ("rms", "layer", "group", "instance")},
    "root mean square norm": "rmsnorm",
    "batched norm": "batchnorm",
    "cross entropy": "crossentropy",
    "matrix multiplication": "gemm",
    "matrix multiply": "gemm",
    "matrix product": "gemm",
    "soft max": "softmax",
    "cumulative sum": "cumsum",
    "prefix sum": "cumsum",
    "matrix mul": "gemm",
    "mat mul": "gemm",
    "vector add": "vector addition",
    "multi head latent attention": "mla",
    "grouped query attention": "gqa",
    "multi query attention": "mqa",
    "jensen shannon div": "jsd",
    "js div": "jsd",
    "all reduction": "allreduce",
    "all gather": "allgather",
    "all to all": "alltoall",
    "reduction scatter": "reducescatter",
    "embedding lookup": "embedding",
    "tri mul": "trimul",
    "rope embedding": "rope",
    "mixture of experts": "moe",
}
_PHRASE = re.compile(rf"\b({'|'.join(_PHRASES)})\b")
# Capitals that do not begin a new word.
_ACRONYMS = re.compile(r"(?:Re|Ge|Si|Se|Swi|GE)G?LU|RoPE|MoE|DyT|UNet")
_PIECE = re.compile(r"[1-5][dD](?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Typed in small letters, the version of mobilenetv2 is still a piece of its own.
_BEFORE_A_VERSION = re.compile(r"(net|former|inception)(?=[bv][0-9])")
MAX_WORD = 40


def pieces_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    plain = _BEFORE_A_VERSION.sub(r"\1 ", plain)
    return [piece.lower()[:MAX_WORD] for piece in _PIECE.findall(_ACRONYMS.sub(lambda m: m[0].title(), plain))]


def respell(pieces: list[str]) -> list[str]:
    spelled = " ".join(_ABBREVIATIONS.get(piece) or _SYNONYMS.get(piece, piece) for piece in pieces)
    return _PHRASE.sub(lambda phrase: _PHRASES[phrase[0]], spelled).split()


def words_of(text: str) -> list[str]:
    return respell(pieces_of(text))


def findable_by(text: str) -> set[str]:
    """Its words, and the parts of those that were joined, so that `norm` finds RMSNorm."""
    pieces = pieces_of(text)
    words = {*respell(pieces), *(word for piece in pieces for word in respell([piece]))}
    return words | {"norm" for word in words if word.endswith("norm")}


def other_spellings() -> list[str]:
    """Those that no index holds, and that a typing mistake may still mean."""
    return [*_SYNONYMS, *_ABBREVIATIONS]
