"""Answers a query about a primitive, across all sources."""

from collections import defaultdict
from itertools import chain, islice

from runs.manifests.metrics import LATENCY
from runs.search.answer import Answer
from runs.search.filters import Filter, Query
from runs.search.finding.case_filters import CaseFilters
from runs.search.finding.counting import MOST_COUNTED, cases_to_count, count_among_runs, count_of, count_of_whole
from runs.search.finding.hits import Hit
from runs.search.finding.nearest_cases import nearest_cases
from runs.search.finding.nearness import cost_of, mismatches
from runs.search.index import retrieval
from runs.search.index.case_retrieval import IndexedSelection, MeasuredCase, has_a_group_with, sizes_wanted, usual_first
from runs.search.index.retrieval import GroupSummary
from runs.search.index.shape_tree import ShapeTree
from runs.search.reading.primitive_axes import axes_left_open, axis_filters
from runs.vocabulary.primitives import AXIS_DEFAULTS, Primitive, PrimitiveCase

_MOST_CONSIDERED = 400
# The matching shapes of each selection that has any, in the order of the selections.
_Found = dict[IndexedSelection, ShapeTree]


class CaseSearch:
    """`query` is in the primitive's own axes."""

    def __init__(self, primitive: Primitive, query: Query, counts: dict[str, int]) -> None:
        self.primitive, self.query, self.counts = primitive, query, counts
        self.filters = CaseFilters(primitive, query)
        self.default_sizes = sizes_wanted(primitive, AXIS_DEFAULTS)
        # No case has these, so they make every answer inexact, and favour none.
        self.unhonoured = mismatches(query.of_kind("word", "model", "unsupported"), set(), primitive.title)

    def answer(self, selections: list[IndexedSelection], *, is_wide: bool = False, may_be_near: bool = True) -> Answer:
        """`is_wide` also considers the matching cases that are not shown."""
        answer = Answer(self.query, self.counts, primitive=self.primitive)
        fitting = list(filter(self.filters.allow, selections))
        terms = [each.term for each in self.filters.of_group if self.counts.get(each.term)]
        found = self._exact(fitting, terms, is_wide) if len(terms) == len(self.filters.of_group) else {}
        near = nearest_cases(self.filters, selections, terms) if may_be_near and not found else []
        if near and not self.filters.misfits_of_shape(near[0]):
            # Only the GPU, the dtype or the like differs, so the question is still about all its shapes.
            terms = terms if has_a_group_with(near[0].mark, terms) else []
            found = self._matching([near[0].selection], terms)
        if found:
            chosen = self._preferred(found)
            others = found if self.filters.of_shape or self.filters.of_group else fitting
            answer.selections = [chosen, *(each for each in others if each is not chosen)]
            self._fill(answer, found, terms, is_wide)
        elif near:
            answer.kind, answer.considered = "case", self.hits_of(near)
            answer.selections = [near[0].selection]
        return answer

    def _exact(self, fitting: list[IndexedSelection], terms: list[str], is_wide: bool) -> _Found:
        if not (is_wide or self.filters.gives_sizes):
            usual = self._matching(fitting[:1], terms)
            if any(len(shapes) > 1 for shapes in usual.values()):
                return usual
        return self._matching(fitting, terms)

    def _matching(self, selections: list[IndexedSelection], group_terms: list[str]) -> _Found:
        return {each: shapes for each in selections if (shapes := self.filters.shapes_in(each, group_terms))}

    def _preferred(self, found: _Found) -> IndexedSelection:
        leaves_axes_open = bool(axes_left_open(self.primitive, self.query))

        def drawbacks(selection: IndexedSelection) -> tuple[bool, bool]:
            """A selection with a single fitting shape would crown it, though the query fits more elsewhere."""
            shapes = found[selection]
            is_single = leaves_axes_open and len(shapes.with_sizes(self.default_sizes)) == 1
            return not any(mark.is_contested for mark in shapes.marks), is_single

        return next((each for each in found if not any(drawbacks(each))), None) or min(found, key=drawbacks)

    def _fill(self, answer: Answer, found: _Found, group_terms: list[str], is_wide: bool) -> None:
        chosen = answer.selections[0]
        shapes = found[chosen]
        if self.filters.of_shape and len(plain := shapes.with_sizes(self.default_sizes)) == 1:
            shapes = plain
        met = self.query.changed(without=[each for each in self.filters.of_group if each.term not in group_terms])
        if len(shapes) == 1:
            answer.kind, shown = "case", _on_every_gpu(chosen.cases(shapes)[0], found)
            if group_terms:
                answer.leaders = count_among_runs(shown[:1], met).leaders
        else:
            answer.counts_whole_selection = len(shapes) == len(chosen.shapes) and not group_terms
            if answer.counts_whole_selection:
                counted = count_of_whole(chosen)
            else:
                cases = cases_to_count(chosen, shapes, self.filters.usual_sizes)
                counted = count_among_runs(cases, met) if group_terms else count_of(cases)
            answer.kind, answer.leaders, shown = "leaders", counted.leaders, counted.examples
            answer.is_cut_short = len(shapes) > MOST_COUNTED
        if is_wide:
            others = (case for each, its in found.items() for case in each.cases(its.sample(_MOST_CONSIDERED)))
            shown = list(
                islice(chain(shown, cases_to_count(chosen, shapes, self.filters.usual_sizes), others), _MOST_CONSIDERED)
            )
        answer.considered = self.hits_of(shown)

    def hits_of(self, cases: list[MeasuredCase]) -> list[Hit]:
        """Of each case, the groups that differ least."""
        groups: dict[int | None, list[GroupSummary]] = defaultdict(list)
        # A rate is no part of the fastest known.
        read = retrieval.groups_of_cases({each.id for each in cases})
        for group in sorted(read, key=lambda group: (group.metric_code != LATENCY.code, group.key)):
            groups[group.fastest_known_id].append(group)
        filters, found = self.filters, []
        for each in {each.id: each for each in cases}.values():
            of_case = self.unhonoured + filters.misfits_of_selection(each.selection) + filters.misfits_of_shape(each)
            hits = [
                Hit(group, of_case + mismatches(filters.of_group, set(group.own_terms.split()), ""))
                for group in groups[each.id]
            ]
            least = min((cost_of(hit.mismatches) for hit in hits), default=0)
            found += [hit for hit in hits if cost_of(hit.mismatches) == least]
        return sorted(found, key=lambda hit: cost_of(hit.mismatches))


def _on_every_gpu(one: MeasuredCase, found: _Found) -> list[MeasuredCase]:
    """Every GPU that the query allows takes part in one case."""
    own = one.selection
    others = [each for each in found if each is not own and each.choices == own.choices]
    return [one, *(case for each in others for case in each.cases(found[each].with_sizes(one.sizes)))]


def contested_near(case: PrimitiveCase, gpu_filters: list[Filter]) -> list[Hit]:
    """The nearest cases in which makers compete, with how each differs from this one."""
    facts = [Filter.of("pass", case.pass_name), *([Filter.of("dtype", case.dtype)] if case.dtype else [])]
    search = CaseSearch(
        case.definition, Query([*gpu_filters, *facts, *axis_filters(case.definition, dict(case.axes))]), {}
    )
    selections = usual_first(case.definition)
    selections = [each for each in selections if each.rivals] or selections
    return search.hits_of(nearest_cases(search.filters, selections, [], only_contested=True)[:2])
