"""Which primitive a source's workload is. One module for each source, which maps only the very same computation."""

from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkload
from runs.manifests.workload import WorkloadCase
from runs.vocabulary.mappings import aiconfigurator, flashinfer, gpu_mode, kernelbench, liger, stated
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase, is_possible_size

_MAPPINGS = (
    aiconfigurator.case_of,
    liger.case_of,
    flashinfer.case_of,
    gpu_mode.case_of,
    kernelbench.case_of,
    stated.case_of,
)


def case_of(workload: AnyWorkload, operation: OperationSpec) -> PrimitiveCase | None:
    """A suite has one figure for several shapes, and so is no case."""
    if not isinstance(workload, WorkloadCase):
        return None
    for mapping in _MAPPINGS:
        if case := mapping(workload, operation):
            return case if _is_sound(case) else None
    return None


def _is_sound(case: PrimitiveCase) -> bool:
    """An uploaded manifest can resemble a source's, with any axes at all."""
    if case.axes.keys() != set(PRIMITIVES[case.primitive].axes):
        return False
    return all(is_possible_size(name, size) for name, size in case.axes.items())
