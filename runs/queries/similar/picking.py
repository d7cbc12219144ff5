"""A few distinct, good kernels whose code can be had, the most useful first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2
from uuid import UUID

from django.db.models import QuerySet

from kernelindex.lib.db.digests import Digest
from kernelindex.lib.db.prepared import PreparedLookup
from runs.display import warnings
from runs.models import Run
from runs.queries.similar.code import Access, Code, code_of, makers_of
from runs.queries.similar.groups import NearGroup, near_groups
from runs.queries.similar.problem import LANGUAGES, Problem
from runs.search.finding.nearness import NOT_PUBLISHED, Mismatch, cost_of

MOST_KERNELS = 10
_RUNS_OF_A_GROUP = 6
_ACCESS_COSTS: dict[Access, float] = {"stored": 0, "file": 1, "dataset": 1.5, "project": 2.5}
_ANOTHER_LANGUAGE = 4
_AN_UNKNOWN_LANGUAGE = 2.5
_ANOTHER_MAKER = 3
_NO_RIVAL = 0.7
_TWICE_AS_SLOW = 1.5
_MOST_FOR_SLOWNESS = 5
# For each kernel that is already picked from the same operation, and from the same maker.
_A_REPEAT = 0.8
_MOST_OF_AN_OPERATION = 3
_MOST_REFERENCES = 2


@dataclass(frozen=True)
class Study:
    run: Run
    group: NearGroup
    code: Code
    # The group's, and the run's own.
    mismatches: list[Mismatch]
    cost: float


def _good_runs(groups: Sequence[str]) -> QuerySet[Run]:
    good = Run.objects.listed().filter(group__in=groups, position__lte=_RUNS_OF_A_GROUP, rank__isnull=False)
    good = good.filter(is_disputed=False, is_withheld=False).with_source_flag()
    own = ("digest", "observed_at", "rank", "figure", "metric_code", "implementation")
    of_group = ("group__ranked_count", "group__leading_figure", "group__workload__case_key")
    return good.select_related("implementation", "group__workload").only(
        *own, *of_group, *warnings.COLUMNS, "operation"
    )


_GOOD_RUNS = PreparedLookup(_good_runs, Digest)
_WHOLE_RUNS = PreparedLookup(
    lambda ids: Run.objects.with_manifests().with_files().with_source_flag().filter(id__in=ids), UUID
)


def kernels_to_study(problem: Problem, limit: int) -> list[Study]:
    """The runs come with their manifests and files."""
    groups = {group.summary.key: group for group in near_groups(problem)}
    studies = []
    codes: dict[tuple[str, str, str | None], Code | None] = {}
    for run in _GOOD_RUNS(groups):
        case = run.group.workload.primitive_case
        alike = run.implementation_id, run.operation_id, case.primitive if case else None
        if alike not in codes:
            codes[alike] = code_of(run)
        if run.may_lead and (code := codes[alike]):
            studies.append(_study(problem, run, groups[run.group_id], code))
    picked = _picked(studies, limit)
    whole = {run.id: run for run in _WHOLE_RUNS(each.run.id for each in picked)}
    return [replace(each, run=whole[each.run.id]) for each in picked]


def _study(problem: Problem, run: Run, group: NearGroup, code: Code) -> Study:
    own = [
        Mismatch("maker", each.label, run.implementation.maker, _ANOTHER_MAKER)
        for each in problem.makers
        if each.term not in makers_of(run.implementation)
    ]
    if problem.language and problem.language not in code.languages:
        written_in = "/".join(LANGUAGES[key] for key in sorted(code.languages))
        cost = _ANOTHER_LANGUAGE if written_in else _AN_UNKNOWN_LANGUAGE
        own.append(Mismatch("language", LANGUAGES[problem.language], written_in or NOT_PUBLISHED, cost))
    cost = group.cost + cost_of(own) + _ACCESS_COSTS[code.access] + _cost_of_standing(run)
    return Study(run, group, code, group.mismatches + own, cost)


def _cost_of_standing(run: Run) -> float:
    if run.group.ranked_count == 1:
        return _NO_RIVAL
    return min(_TWICE_AS_SLOW * -log2(run.share_of_leading_speed or 1), _MOST_FOR_SLOWNESS)


def _picked(studies: list[Study], limit: int) -> list[Study]:
    best_runs: dict[tuple[str, str], Study] = {}
    for study in sorted(studies, key=lambda each: (each.cost, -each.run.observed_at.timestamp(), each.run.digest)):
        best_runs.setdefault(study.code.identity, study)
    kernels = _varied([each for each in best_runs.values() if not each.code.is_reference], limit)
    # A reference to another problem teaches nothing.
    most_alike = min((each.group.likeness.cost for each in studies), default=0)
    references = [
        each for each in best_runs.values() if each.code.is_reference and each.group.likeness.cost <= most_alike + 1
    ]
    return kernels + references[: min(limit - len(kernels), _MOST_REFERENCES)]


def _varied(studies: list[Study], limit: int) -> list[Study]:
    picked: list[Study] = []
    repeats: Counter[str] = Counter()

    def traits(study: Study) -> tuple[str, str]:
        return study.run.operation_id, study.run.implementation.credited_maker

    while studies and len(picked) < limit:
        best = min(studies, key=lambda each: each.cost + _A_REPEAT * sum(repeats[trait] for trait in traits(each)))
        picked.append(best)
        repeats.update(traits(best))
        studies = [
            each for each in studies if each is not best and repeats[each.run.operation_id] < _MOST_OF_AN_OPERATION
        ]
    return picked
