"""KernelBench's modules, by the digest of their text. Each counted revision of these problems was read for this.

Left out on purpose: products that are batched or have a special structure, log-softmax, the RMSNorm over dimension 1
of an image, attention that is not causal, and all of levels 2 and 3, which go on to compute more.
"""

from collections.abc import Callable
from math import prod

from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.kernelbench_counts import Shape, counts_of
from runs.vocabulary.primitives import PrimitiveCase

Axes = dict[str, int]


def _product(a: Shape, b: Shape) -> Axes:
    """Every dimension of `a` but the last counts rows."""
    return {"m": prod(a[:-1]), "n": b[1], "k": b[0]}


def _rows(x: Shape) -> Axes:
    """These modules normalise over every dimension but the first."""
    return {"tokens": x[0], "hidden": prod(x[1:])}


_PROBLEMS: dict[str, tuple[str, Callable[..., Axes]]] = {
    **{f"level1/{number}": ("gemm", _product) for number in (1, 2, 4, 6, 7, 8, 9, 10, 11)},
    "level1/16": ("gemm", lambda a, b: _product(a[::-1], b)),
    "level1/17": ("gemm", lambda a, b: _product(a, b[::-1])),
    "level1/18": ("gemm", lambda a, b: _product(a[::-1], b[::-1])),
    "level1/23": ("softmax", _rows),
    "level1/40": ("layernorm", _rows),
    "level1/95": ("cross-entropy", lambda logits, targets: {"tokens": logits[0], "vocabulary": logits[1]}),
}


def case_of(workload: WorkloadCase, operation: OperationSpec) -> PrimitiveCase | None:
    counted = counts_of(workload.spec, operation)
    if counted is None:
        return None
    counts, dtype = counted
    if counts.problem not in _PROBLEMS:
        return None
    primitive, axes_of = _PROBLEMS[counts.problem]
    return PrimitiveCase(primitive, axes_of(*counts.input_shapes), dtype)
