"""The comparison groups that are most like the problem: a few of each similar operation."""

import heapq
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property, partial

from runs.catalog_facts import until_next_write
from runs.models import OperationTerm
from runs.queries.similar.likeness import Likeness, likeness_of
from runs.queries.similar.problem import Problem
from runs.search.filters import GPU_KINDS, SIZE_KINDS, Query
from runs.search.finding.nearness import Mismatch, cost_of, mismatches
from runs.search.index import retrieval
from runs.search.index.case_retrieval import IndexedSelection, MeasuredCase, figures_of, sizes_wanted, usual_first
from runs.search.index.facets import SHAPE_VARIANTS, case_terms
from runs.search.index.retrieval import GroupSummary
from runs.search.index.shape_tree import ShapeTree, Wanted, distance
from runs.vocabulary.primitives import Primitive

_MOST_TERMS_READ = 3000
_MOST_OPERATIONS = 15
# Of KernelBench's, which are counted apart: they are many, and most have only PyTorch's runs.
_MOST_PROBLEMS = 8
# An operation with more groups is read through its primitive's cases, and only a sample of it otherwise.
_GROUPS_READ_WHOLE = 200
_SELECTIONS = 10
_CASES_OF_A_SELECTION = 2
_CASES_TRIED = 100
_MOST_GROUPS = 120
_AN_UNUSUAL_PASS = 0.3
# A kernel for other sizes, or for the other 16-bit float, teaches nearly as much.
_MOST_FOR_SIZES = 1.5
_THE_OTHER_HALF = 0.5


@dataclass(frozen=True)
class NearGroup:
    summary: GroupSummary
    likeness: Likeness
    mismatches: list[Mismatch]

    @cached_property
    def cost(self) -> float:
        for_pass = 0 if self.summary.has_usual_pass else _AN_UNUSUAL_PASS
        return self.likeness.cost + _cost_of_differences(self.mismatches) + for_pass


def near_groups(problem: Problem) -> list[NearGroup]:
    sizes = _similar_operations(problem)
    small = [slug for slug, groups in sizes.items() if groups <= _GROUPS_READ_WHOLE]
    cases = [case.id for primitive in problem.primitives for case in _near_cases(problem, primitive)]
    found = [
        *retrieval.groups_of(small, most=len(small) * _GROUPS_READ_WHOLE),
        *retrieval.groups_of(sizes.keys() - small, most=_GROUPS_READ_WHOLE),
        *retrieval.groups_of_cases(cases),
    ]
    liken, conditions_for = cache(partial(likeness_of, problem)), cache(problem.conditions_for)
    near = []
    for group in {group.key: group for group in found if group.leading_figure}.values():
        case = group.case
        if likeness := liken(group.title, group.family, case.primitive if case else ""):
            conditions = conditions_for(case.definition) if case else problem.conditions
            near.append(NearGroup(group, likeness, _differences(conditions, group)))
    return _a_few_of_each(near)


def _similar_operations(problem: Problem) -> dict[str, int]:
    """Each with its number of groups."""
    terms = [
        *(f"word:{word}" for words in problem.wordings for word in words),
        *(f"family:{family}" for family in problem.families | problem.kin),
    ]
    rows = OperationTerm.objects.filter(term__in=terms).order_by("distance", "operation")
    columns = (f"operation__{name}" for name in ("slug", "title", "family", "reference", "group_count"))
    operations: list[tuple[float, int, str]] = []
    problems: list[tuple[float, int, str]] = []
    for slug, title, family, reference, groups in set(rows.values_list(*columns)[:_MOST_TERMS_READ]):
        if likeness := likeness_of(problem, title, family):
            (problems if reference else operations).append((likeness.cost, -groups, slug))
    best = heapq.nsmallest(_MOST_OPERATIONS, operations) + heapq.nsmallest(_MOST_PROBLEMS, problems)
    return {slug: -negated_groups for _, negated_groups, slug in best}


def _near_cases(problem: Problem, primitive: Primitive) -> list[MeasuredCase]:
    conditions = problem.conditions_for(primitive)
    choices = conditions.of_kind(*GPU_KINDS, "dtype", "pass", "variant")
    wanted = sizes_wanted(primitive, conditions.axes)
    selections = sorted(
        usual_first(primitive), key=lambda each: cost_of(mismatches(choices, each.terms, each.device_name))
    )
    kinds_of_shape = frozenset(each.term for each in choices if each.value in SHAPE_VARIANTS)
    return [case for each in selections[:_SELECTIONS] for case in _telling_cases(each, tuple(wanted), kinds_of_shape)]


@until_next_write
def _telling_cases(selection: IndexedSelection, wanted: Wanted, kinds_of_shape: frozenset[str]) -> list[MeasuredCase]:
    """The nearest, and of those the contested. Most problems give no sizes, and so ask a selection the same."""
    shapes = selection.shapes.with_marks(lambda mark: kinds_of_shape.issubset(mark.variants)) or selection.shapes
    tried = {*shapes.nearest(wanted, _CASES_OF_A_SELECTION), *_as_near(shapes, wanted).sample(_CASES_TRIED)}
    nearness = {sizes: (distance(sizes, wanted), not mark.is_contested) for sizes, mark in tried}
    furthest_chosen = max(heapq.nsmallest(_CASES_OF_A_SELECTION, nearness.values()))
    cases = selection.cases((sizes, mark) for sizes, mark in tried if nearness[sizes] <= furthest_chosen)
    figures = figures_of(cases) if len(cases) > _CASES_OF_A_SELECTION else {}

    def order(case: MeasuredCase) -> tuple[tuple[float, bool], float, int]:
        """Among equals, a case in which a kernel is near its floor shows it at its best."""
        share = figures[case.id].floor_share if case.id in figures else None
        return nearness[case.sizes], abs(1 - (share or 0)), case.id

    return heapq.nsmallest(_CASES_OF_A_SELECTION, cases, key=order)


def _as_near(shapes: ShapeTree, wanted: Wanted) -> ShapeTree:
    """The nearest shape, and those that differ from it only in axes that were left open."""
    ((sizes, _),) = shapes.nearest(wanted)
    return shapes.with_sizes([None if asked is None else size for size, asked in zip(sizes, wanted, strict=True)])


def _differences(conditions: Query, group: GroupSummary) -> list[Mismatch]:
    if not conditions.filters:
        return []
    case = group.case
    # A source's own axes can have a primitive's names and mean other things.
    own = set((group.hardware_terms + group.own_terms).split())
    terms = own | (case_terms(case) if case else set(group.workload_terms.split()))
    return mismatches(conditions.filters, terms, group.gpu)


def _cost_of_differences(found: list[Mismatch]) -> float:
    for_sizes = cost_of(each for each in found if each.field in SIZE_KINDS)
    others = [each for each in found if each.field not in SIZE_KINDS]
    costs = (_THE_OTHER_HALF if {each.requested, each.observed} == {"fp16", "bf16"} else each.cost for each in others)
    return sum(costs) + _MOST_FOR_SIZES * for_sizes / (for_sizes + 1)


def _a_few_of_each(groups: list[NearGroup]) -> list[NearGroup]:
    """The nearest group of each operation and set of makers, then the second nearest of each, and so on."""
    seen: Counter[tuple[str, str]] = Counter()
    turns = []
    for group in sorted(groups, key=lambda each: (each.cost, each.summary.ranked < 2, each.summary.key)):
        kind = group.summary.operation, group.summary.own_terms
        turns.append((seen[kind], group))
        seen[kind] += 1
    return [group for _, group in sorted(turns, key=lambda turn: turn[0])[:_MOST_GROUPS]]
