from typing import NamedTuple

from runs.models import ComparisonGroup, primitive_url


class PrimitiveLink(NamedTuple):
    title: str
    address: str


def primitive_link(group: ComparisonGroup) -> PrimitiveLink | None:
    """To the group's own case on its own GPU, among every source's results."""
    case = group.workload.primitive_case
    return PrimitiveLink(case.definition.title, primitive_url(case, group.environment.device_id)) if case else None
