from runs.models import ComparisonGroup, Operation, Run
from runs.vocabulary.primitives import LOSS_FAMILIES


def group_with_peak_memory(operation: Operation, group: ComparisonGroup) -> ComparisonGroup | None:
    """For a loss, a group of the same sizes and GPU that has it. Liger gives it only for both passes together."""
    # Saving memory is why losses are fused. They have few runs, so looking through all of them is cheap.
    if operation.family not in LOSS_FAMILIES:
        return None
    alike = Run.objects.listed().filter(
        operation=operation,
        device=group.environment.device_id,
        group__workload__axes_json=group.workload.axes_json,
        peak_memory_bytes__isnull=False,
    )
    run = alike.exclude(group=group).select_related("group__workload").order_by("id").first()
    return run.group if run else None
