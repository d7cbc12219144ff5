"""What one call of each KernelBench module computes and moves. runner/count_kernelbench.py writes the table."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from runs.manifests.identity import DIGEST_PREFIX
from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkloadBody

_DIGEST_DIGITS = 16
_FLOATING_DTYPES = {"fp16", "bf16", "fp32", "fp64"}

Shape = tuple[int, ...]


@dataclass(frozen=True)
class ModuleCounts:
    # As in level1/19.
    problem: str
    input_shapes: tuple[Shape, ...]
    product_flops: int
    # Convolutions and recurrent layers.
    cudnn_flops: int
    # Numbers of elements, since a run may cast them all to another precision.
    input_floats: int
    weight_floats: int
    output_floats: int
    integer_bytes: int


def counts_of(workload: AnyWorkloadBody, operation: OperationSpec) -> tuple[ModuleCounts, str] | None:
    """With the dtype that it ran in. None unless the workload has the counted module's inputs, in one precision."""
    reference = operation.reference_file
    counts = reference and _table().get(reference.digest.removeprefix(DIGEST_PREFIX)[:_DIGEST_DIGITS])
    tensors = workload.tensors.values()
    if not counts or sorted(tuple(tensor.shape) for tensor in tensors) != sorted(counts.input_shapes):
        return None
    dtypes = workload.dtypes
    return (counts, dtypes[0]) if len(dtypes) == 1 and dtypes[0] in _FLOATING_DTYPES else None


@cache
def _table() -> dict[str, ModuleCounts]:
    lines = files("runs.vocabulary").joinpath("kernelbench_counts.csv").read_text(encoding="utf-8").splitlines()
    table = {}
    for row in csv.DictReader(lines):
        digest, problem = row.pop("digest"), row.pop("problem")
        shapes = tuple(tuple(map(int, shape.split("x"))) for shape in row.pop("input_shapes").split())
        table[digest] = ModuleCounts(problem, shapes, **{name: int(figure) for name, figure in row.items()})
    return table
