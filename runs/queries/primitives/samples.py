"""The runs that charts draw, of which there are never many."""

from typing import Any, NamedTuple
from uuid import UUID

from kernelindex.lib.db.prepared import PreparedLookup
from runs.models import FastestKnown, Run
from runs.policy.makers import credited_maker
from runs.policy.work import Work
from runs.queries.primitives.narrowing import Shapes
from runs.queries.thin_runs import STANDING, standing_of
from runs.search.index.shape_tree import Sizes
from runs.vocabulary.primitives import PrimitiveCase

MOST_DOTS = 64
MOST_SHAPES_ON_A_LINE = 14
_RUNS_OF_A_GROUP = 8
_MOST_RUNS = 600

_FASTEST: PreparedLookup[Any] = PreparedLookup(
    lambda ids: FastestKnown.objects.filter(id__in=ids).values_list(
        "id", "latency_ns", "best", "maker", "best__group__workload__work_json", *(f"best__{each}" for each in STANDING)
    ),
    int,
)
_OF_EACH_GROUP: PreparedLookup[Any] = PreparedLookup(
    lambda ids: (
        Run.objects.filter(group__fastest_known__in=ids, position__lte=_RUNS_OF_A_GROUP, latency_ns__gt=0)
        .order_by("latency_ns", "digest")
        .values_list(
            *("group__fastest_known", "latency_ns", "id", "implementation__maker", "implementation__owner"),
            *("group__workload__work_json", "group__protocol", *STANDING),
        )[:_MOST_RUNS]
    ),
    int,
)


class Timing(NamedTuple):
    case: PrimitiveCase
    work: Work | None
    latency_ns: int
    maker: str
    run_id: UUID
    # The codes of `warnings_of`.
    warnings: tuple[str, ...]
    # Only where makers are compared.
    protocol: str = ""


def fastest_timings(shapes: Shapes) -> list[Timing]:
    """Of a sample of the shapes, which is the same each time. The fastest is first."""
    cases = shapes.cases_by_id(sizes for sizes, _ in shapes.tree.sample(MOST_DOTS))
    timings = [
        Timing(cases[row_id], _work(work_json), latency_ns, maker, run_id, standing_of(True, *state).warnings)
        for row_id, latency_ns, run_id, maker, work_json, *state in _FASTEST(cases)
    ]
    return sorted(timings, key=lambda each: (each.latency_ns, each.run_id))


def timings_of_each_maker(line: Shapes, marked: Sizes | None = None) -> list[Timing]:
    """Each maker's fastest run, in whichever group, of shapes from one end of the line to the other."""
    along = [sizes for sizes, _ in line.tree]
    last, steps = len(along) - 1, MOST_SHAPES_ON_A_LINE - 1
    spread = [along[round(step * last / steps)] for step in range(steps + 1)] if along else []
    cases = line.cases_by_id(dict.fromkeys([*spread, marked] if marked else spread))
    fastest: dict[tuple[int, str], Timing] = {}
    for row_id, latency_ns, run_id, maker, author, work_json, protocol, *state in _OF_EACH_GROUP(cases):
        credited, standing = credited_maker(maker, is_submitted=bool(author)), standing_of(True, *state)
        if standing.may_lead and (row_id, credited) not in fastest:
            timing = Timing(cases[row_id], _work(work_json), latency_ns, credited, run_id, standing.warnings, protocol)
            fastest[row_id, credited] = timing
    return list(fastest.values())


def _work(work_json: str) -> Work | None:
    return Work.from_json(work_json) if work_json else None
