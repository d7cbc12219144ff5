"""The cases of a primitive that differ least from one that nobody has measured."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from runs.search.finding.case_filters import CaseFilters
from runs.search.finding.nearness import cost_of, mismatches
from runs.search.index.case_retrieval import IndexedSelection, MeasuredCase, has_a_group_with, with_group_terms
from runs.search.index.shape_tree import Mark, ShapeTree, Sizes

_NEAR_SELECTIONS = 3
_NEAR_CASES = 4


class _Candidate(NamedTuple):
    cost: float
    place_of_selection: int
    measured: MeasuredCase


def nearest_cases(
    filters: CaseFilters, selections: list[IndexedSelection], group_terms: list[str], *, only_contested: bool = False
) -> list[MeasuredCase]:
    """Other shapes of the nearest selections, this shape anywhere, and wherever a group has the maker or the like."""

    def shapes_in(selection: IndexedSelection) -> ShapeTree:
        return selection.contested_shapes if only_contested else selection.shapes

    costs = sorted((cost_of(filters.misfits_of_selection(each)), place) for place, each in enumerate(selections))
    best: list[_Candidate] = []
    for turn, (cost, place) in enumerate(costs):
        if len(best) == _NEAR_CASES and best[-1].cost < cost:
            break
        shapes = shapes_in(selections[place])
        sets = [with_group_terms(shapes, group_terms)] if group_terms else []
        if turn < _NEAR_SELECTIONS:
            sets.append(shapes)
        elif filters.gives_sizes:
            sets.append(filters.with_sizes(shapes))
        found = {
            shape: None for each in sets for shape in each.nearest(filters.sizes, _NEAR_CASES, filters.usual_sizes)
        }
        for each in selections[place].cases(found):
            met = group_terms if has_a_group_with(each.mark, group_terms) else []
            others = filters.misfits_of_shape(each) + mismatches(filters.of_group, set(met), "")
            best.append(_Candidate(cost + cost_of(others), place, each))
        best = sorted(best, key=_best_first)[:_NEAR_CASES]
    if not best:
        return []
    first = best[0].measured
    its_terms = group_terms if has_a_group_with(first.mark, group_terms) else []
    neighbours = _on_each_side(first, shapes_in(first.selection), filters, its_terms)
    return [*(each.measured for each in best), *neighbours]


def _best_first(candidate: _Candidate) -> tuple[float, bool, int]:
    return candidate.cost, not candidate.measured.mark.is_contested, candidate.place_of_selection


def _on_each_side(
    nearest: MeasuredCase, shapes: ShapeTree, filters: CaseFilters, terms: list[str]
) -> list[MeasuredCase]:
    """Where one axis is all that differs, the next smaller and the next larger size, however far."""
    asked = enumerate(filters.sizes)
    differing = [(axis, size) for axis, size in asked if size is not None and size != nearest.sizes[axis]]
    if len(differing) != 1:
        return []
    axis, wanted = differing[0]

    def first_measured(candidates: Iterable[int]) -> list[tuple[Sizes, Mark]]:
        for size in candidates:
            sizes = (*nearest.sizes[:axis], size, *nearest.sizes[axis + 1 :])
            if (mark := shapes.mark_of(sizes)) and (not terms or has_a_group_with(mark, terms)):
                return [(sizes, mark)]
        return []

    along = sorted(shapes.sizes_by_axis[axis])
    smaller, larger = along[: bisect_left(along, wanted)], along[bisect_right(along, wanted) :]
    return nearest.selection.cases(first_measured(reversed(smaller)) + first_measured(larger))
