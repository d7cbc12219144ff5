"""GPU MODE's leaderboards. Most give one score for a suite, and its MoE and MLA problems time whole layers."""

from runs.manifests.operation import OperationSpec
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.mappings.reading import slug_of
from runs.vocabulary.primitives import PrimitiveCase


def case_of(workload: WorkloadCase, operation: OperationSpec) -> PrimitiveCase | None:
    if slug_of(operation) != "gpumode-amd-fp8-mm":
        return None
    axes = {name: size for name, size in workload.spec.axes.items() if name != "seed"}
    return PrimitiveCase("gemm", axes, "fp8", variant="block-scales")
