"""An estimate of the memory that one GPU needs for its share of a model's weights and KV cache."""

from dataclasses import replace
from typing import NamedTuple

from runs.vocabulary.models.setting import Setting
from runs.vocabulary.models.sizes import Sizes
from runs.vocabulary.models.splitting import possible_splits
from runs.vocabulary.models.steps import activations_of, has_fp8_cache, steps_of

_BYTES = {"fp32": 4, "bf16": 2, "fp16": 2, "fp8": 1, "nvfp4": 0.5, "mxfp4": 0.5, "int4": 0.5}
# Activations, scales and the runtime need the rest.
_USABLE_SHARE = 0.9
# Only for choosing a split where a GPU's memory is unknown.
_COMMON_MEMORY_BYTES = 80 * 2**30


class Footprint(NamedTuple):
    parameters: int
    weights_bytes: int
    cache_bytes: int

    @property
    def bytes(self) -> int:
        return self.weights_bytes + self.cache_bytes

    def fits(self, memory_bytes: int) -> bool:
        return self.bytes <= _USABLE_SHARE * memory_bytes


def footprint_of(sizes: Sizes, setting: Setting) -> Footprint:
    """In training, neither gradients, activations nor the optimizer's state are counted."""
    weights = setting.weights or (sizes.dtype if setting.phase == "training" else "")
    parameters, weights_bytes, cached = 0, 0.0, 0
    # Only prefill has a step for each matrix, and just one.
    for step in steps_of(sizes, replace(setting, phase="prefill", weights=weights)):
        axes, held = step.case.axes, 0
        if step.case.primitive == "gemm":
            has_embedding_too = step.role == "head" and not sizes.tied_head
            held = axes["n"] * axes["k"] * (2 if has_embedding_too else 1)
        elif step.case.primitive == "moe":
            held = 3 * axes["hidden"] * axes["intermediate"] * axes["experts"] // setting.tp
        elif step.case.primitive == "attention-prefill":
            cached += step.count * (axes["window"] or setting.length) * 2 * axes["kv_heads"] * axes["head_dim"]
        parameters += step.count * held
        weights_bytes += step.count * held * _BYTES[step.case.dtype]
    if sizes.kind == "mla":
        cached = sizes.layers * setting.length * (sizes.kv_rank + sizes.rope_dim)
    element = 1 if has_fp8_cache(sizes, setting) else _BYTES[activations_of(sizes, setting)]
    cache_bytes = 0 if setting.phase == "training" else setting.batch * cached * element
    return Footprint(parameters, round(weights_bytes), round(cache_bytes))


def parameter_count(sizes: Sizes) -> int:
    """Of the language model's matrices and embeddings."""
    return footprint_of(sizes, Setting()).parameters


def fitting_split(sizes: Sizes, setting: Setting, memory_bytes: int | None, usual: tuple[int, ...] = ()) -> int:
    """The least of the usual splits that fits, or else of any power of two. If none does, the widest."""
    powers_of_two = [tp for tp in possible_splits(sizes) if tp.bit_count() == 1]
    candidates = [tp for tp in (*usual, *powers_of_two) if tp % setting.ep == 0] or [setting.ep]
    memory = memory_bytes or _COMMON_MEMORY_BYTES
    fitting = (tp for tp in candidates if footprint_of(sizes, replace(setting, tp=tp)).fits(memory))
    return next(fitting, candidates[-1])
