"""The cases that a default import takes, on every GPU and from every framework. They feed no digest."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from runs.vocabulary.models.sizes import Sizes
from runs.vocabulary.models.splitting import kv_heads_each
from sources.readers.aiconfigurator.kinds import GEMM, KINDS, MLA_DECODE, MLA_PREFILL, MOE, PREFILL, Case, Kind
from sources.readers.aiconfigurator.models import SELECTED_MODELS

BF16 = "bfloat16"
# The values that upstream times for a GEMM's n and k.
_GRID = (
    *(32, 64, 128, 256, 512, 768, 1024, 1536, 2048, 2560, 3072, 3584, 4096),
    *(5120, 6144, 7168, 8192, 10240, 12288, 16384, 51200, 65536),
)
_SQUARES = (512, 1024, 2048, 4096, 8192, 16384)
_GEMM_PRECISIONS = (BF16, "fp8", "fp8_block", "nvfp4")
# The tokens of one step: batches that are decoding, and prompts.
_TOKENS = (1, 16, 64, 1024, 4096)
_USUAL_TOKENS = 64
# Every precision has a longer sweep through one shape.
_SWEPT_TOKENS = (1, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)
# Batch and context.
_PROMPTS = ((1, 1024), (1, 2048), (1, 4096), (1, 8192), (1, 16384), (16, 1024))
_DECODING = ((1, 4096), (1, 32768), (16, 4096), (64, 1024), (64, 4096), (64, 16384), (256, 4096))
_USUAL_PROMPT, _USUAL_DECODING = (1, 4096), (64, 4096)
_MOE_TOKENS = (1, 16, 64, 128, 1024, 4096)
_ROUTING = "power_law_1.01"
# Upstream's name for the precision of a model's released weights, by its quantization.
_RELEASED = {"": BF16, "fp8-block": "fp8_block", "mxfp4": "w4a16_mxfp4"}


@cache
def default_cases(kind: Kind) -> frozenset[Case]:
    if kind is GEMM:
        return frozenset(_gemms())
    return frozenset(
        case for model in SELECTED_MODELS for tp in model.usual_tp for case in _cases_of(kind, model.sizes, tp)
    )


def _cases_of(kind: Kind, model: Sizes, tp: int) -> Iterator[Case]:
    if kind is MOE:
        return _experts(kind, model, tp)
    if kind in (MLA_PREFILL, MLA_DECODE):
        return _latent_attention(kind, model, tp)
    return _attention(kind, model, tp)


def is_selected(table: str, case_id: str) -> bool:
    return table in KINDS and case_id in _case_ids(KINDS[table])


@cache
def _case_ids(kind: Kind) -> frozenset[str]:
    return frozenset(map(kind.case_id, default_cases(kind)))


def _gemms() -> Iterator[Case]:
    for precision in _GEMM_PRECISIONS:
        yield from (GEMM.case(precision=precision, m=size, n=size, k=size) for size in _SQUARES)
        yield from (GEMM.case(precision=precision, m=m, n=4096, k=4096) for m in _SWEPT_TOKENS)
    for model in SELECTED_MODELS:
        precisions = {BF16, "fp8_block"} if model.sizes.quantization == "fp8-block" else {BF16}
        steps = [*product(precisions, _TOKENS), ("fp8", _USUAL_TOKENS), ("nvfp4", _USUAL_TOKENS)]
        for n, k in {shape for tp in model.usual_tp for shape in _projections(model.sizes, tp)}:
            for (precision, m), near_n, near_k in product(steps, neighbours(n), neighbours(k)):
                yield GEMM.case(precision=precision, m=m, n=near_n, k=near_k)


def _projections(model: Sizes, tp: int) -> Iterator[tuple[int, int]]:
    """The n and k of each linear layer, on one GPU."""
    hidden, heads = model.hidden, model.heads // tp
    if model.kv_heads:
        yield (heads + 2 * kv_heads_each(model.kv_heads, tp)) * model.head_dim, hidden
    else:
        yield model.query_rank + model.kv_rank + model.rope_dim, hidden
        yield heads * (model.head_dim + model.rope_dim), model.query_rank
        yield heads * 2 * model.head_dim, model.kv_rank
    yield hidden, heads * model.head_dim
    if intermediate := _feed_forward(model):
        yield 2 * intermediate // tp, hidden
        yield hidden, intermediate // tp
    yield model.vocabulary // tp, hidden


def _feed_forward(model: Sizes) -> int:
    """One width for each model: that of its dense layers or of its shared expert."""
    if model.kind == "moe":
        return model.shared_intermediate
    return model.intermediate


def neighbours(size: int) -> set[int]:
    """The size itself if the grid has it. Otherwise the closest on each side, but not one that is far the worse."""
    below = max((step for step in _GRID if step <= size), default=_GRID[0])
    above = min((step for step in _GRID if step >= size), default=_GRID[-1])
    gaps = {step: max(step, size) / min(step, size) - 1 for step in (below, above)}
    return {step for step, gap in gaps.items() if gap <= 1.5 * min(gaps.values())}


def _steps(kind: Kind) -> Iterator[dict[str, str | int]]:
    """Each batch and context in bf16, and the usual one with an FP8 cache too."""
    is_prefill = kind in (PREFILL, MLA_PREFILL)
    for batch, context in _PROMPTS if is_prefill else _DECODING:
        yield {"precision": BF16, "kv_cache": BF16, "batch": batch, "context": context}
    batch, context = _USUAL_PROMPT if is_prefill else _USUAL_DECODING
    yield {"precision": "fp8" if kind is PREFILL else BF16, "kv_cache": "fp8", "batch": batch, "context": context}


def _attention(kind: Kind, model: Sizes, tp: int) -> Iterator[Case]:
    if model.kv_heads:
        heads = {"heads": model.heads // tp, "kv_heads": kv_heads_each(model.kv_heads, tp), "head_dim": model.head_dim}
        for step, window in product(_steps(kind), {0, model.sliding_window}):
            yield kind.case(**step, **heads, window=window)


def _latent_attention(kind: Kind, model: Sizes, tp: int) -> Iterator[Case]:
    if not model.kv_heads:
        yield from (kind.case(**step, heads=model.heads // tp) for step in _steps(kind))


def _experts(kind: Kind, model: Sizes, gpus: int) -> Iterator[Case]:
    if model.experts:
        released = _RELEASED[model.quantization]
        sizes = {"hidden": model.hidden, "intermediate": model.expert_intermediate, "experts": model.experts}
        shape: dict[str, str | int] = {**sizes, "top_k": model.top_k, "routing": _ROUTING}
        for tokens in _MOE_TOKENS:
            yield kind.case(**shape, precision=released, tokens=tokens, tp=gpus, ep=1)
        for precision, tokens in product((released, "fp8_block", "nvfp4"), (_USUAL_TOKENS, 4096)):
            yield kind.case(**shape, precision=precision, tokens=tokens, tp=1, ep=gpus)
