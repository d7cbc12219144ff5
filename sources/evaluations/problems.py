"""Which of KernelBench's problems an operation is."""

import re

from django.db.models import Q

from runs.models import Operation
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES

_REPLACED_PROBLEM = re.compile(r"kernelbench-l(?P<level>\d+)-other-(?P<number>\d+)-.*")
_REFERENCE = re.compile(r"level(?P<level>\d+)/(?P<number>\d+)")


def problem_numbers(level: int | None = None) -> dict[str, tuple[int, int]]:
    """Level and number, by the slug of each page that KernelBench's problems have."""
    start = level or ""
    pages = Operation.objects.filter(Q(reference__startswith=f"level{start}") | Q(slug__startswith="kernelbench-l"))
    found = {slug: level_and_number(slug, reference) for slug, reference in pages.values_list("slug", "reference")}
    return {slug: numbers for slug, numbers in found.items() if numbers and level in (None, numbers[0])}


def level_and_number(slug: str, reference: str) -> tuple[int, int] | None:
    match = _REFERENCE.fullmatch(reference) or _REPLACED_PROBLEM.fullmatch(slug)
    if not match:
        return None
    level, number = int(match["level"]), int(match["number"])
    return (level, number) if 1 <= number <= LEVEL_SIZES.get(level, 0) else None
