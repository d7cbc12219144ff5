"""Answers a query about a primitive, across all sources."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from math import log
from uuid import UUID

from runs.manifests.metrics import LATENCY
from runs.search.answer import Answer
from runs.search.filters import GPU_KINDS, Filter, Query
from runs.search.finding.contenders import contenders_in
from runs.search.finding.hits import Hit
from runs.search.finding.leads import Lead, leaders_among, leads_of
from runs.search.finding.nearness import Mismatch, cost_of, mismatches
from runs.search.index import retrieval
from runs.search.index.case_retrieval import MOST_CASES, MeasuredCase, Selection, cases_in, selections_of
from runs.search.index.facets import SHAPE_VARIANTS, axis_name, case_terms
from runs.search.index.retrieval import GroupSummary
from runs.search.reading.primitive_axes import axes_left_open, axis_filters
from runs.vocabulary.gpus import DEFAULT_GPU
from runs.vocabulary.primitives import AXIS_DEFAULTS, Primitive, PrimitiveCase

# The examples of an answer about many shapes are the ones most like these.
_USUAL_SIZES = {
    **dict.fromkeys(["m", "n", "k", "tokens", "hidden", "context"], 4096),
    **{"batch": 64, "heads": 32, "kv_heads": 8, "head_dim": 128, **AXIS_DEFAULTS},
}
_EXAMPLES = 3
_NEAR_SELECTIONS = 3
_NEAR_CASES = 4
_MOST_CONSIDERED = 400
_ANY_SHAPE = Query()


class CaseSearch:
    """`query` is in the primitive's own axes. A filter holds for a selection, for a shape or for a group."""

    def __init__(self, primitive: Primitive, query: Query, counts: dict[str, int]) -> None:
        self.primitive, self.query, self.counts = primitive, query, counts
        shape_variants = [each for each in query.of_kind("variant") if each.value in SHAPE_VARIANTS]
        self.of_shape = [*query.of_kind("axis", "size", "shape"), *shape_variants]
        self.of_selection = [
            each for each in query.of_kind(*GPU_KINDS, "dtype", "pass", "variant") if each not in shape_variants
        ]
        self.of_group = query.of_kind("source", "trust", "by", "host", "figure")
        # No case has these, so they make every answer inexact, and favour none.
        self.unhonoured = mismatches(query.of_kind("word", "model", "unsupported"), set(), primitive.title)

    def answer(self, selections: list[Selection], *, is_wide: bool = False, may_be_near: bool = True) -> Answer:
        """`is_wide` also considers the matching cases that are not shown."""
        fitting = [each for each in selections if not self._misfits(each)]
        cases = self._exact(fitting, is_wide)
        near = self.nearest(selections) if may_be_near and not cases else []
        if near and not mismatches(self.of_shape, case_terms(near[0].case), ""):
            # Only the GPU, the dtype or the like differs, so the question is still about all its shapes.
            cases, near = self._shaped([near[0].selection], list(near[0].group_terms)), []
        answer = Answer(self.query, self.counts, primitive=self.primitive)
        if cases:
            self._fill(answer, cases, selections, is_wide)
        elif near:
            answer.kind, answer.considered = "case", self.hits_of(near)
            answer.selections = [near[0].selection]
        return answer

    def _misfits(self, selection: Selection) -> list[Mismatch]:
        return mismatches(self.of_selection, selection.terms, selection.gpu)

    def _exact(self, fitting: list[Selection], is_wide: bool) -> list[MeasuredCase]:
        terms = [each.term for each in self.of_group]
        if not all(map(self.counts.get, terms)):
            return []
        if is_wide or self.query.of_kind("axis", "size"):
            return self._shaped(fitting, terms)
        usual = self._shaped(fitting[:1], terms)
        return usual if len(usual) > 1 else usual + self._shaped(fitting[1:], terms)

    def _shaped(self, selections: Sequence[Selection], group_terms: list[str]) -> list[MeasuredCase]:
        found = cases_in(selections, self.query, group_terms)
        wanted = {each.term for each in self.of_shape}
        return [each for each in found if not wanted or wanted <= case_terms(each.case)]

    def _fill(self, answer: Answer, cases: list[MeasuredCase], selections: list[Selection], is_wide: bool) -> None:
        by_selection = defaultdict(list)
        for each in cases:
            by_selection[each.selection].append(each)

        def preference(selection: Selection) -> tuple[bool, bool, int]:
            """A selection with a single fitting shape would crown it, though the query fits more elsewhere."""
            found = by_selection[selection]
            is_single = sum(_has_default_axes(each.case) for each in found) == 1
            return not any(each.margin for each in found), is_single and leaves_axes_open, selections.index(selection)

        leaves_axes_open = bool(axes_left_open(self.primitive, self.query))
        chosen = min(by_selection, key=preference)
        shapes = sorted(
            by_selection[chosen], key=lambda each: (not each.margin, _distance(each.case, _USUAL_SIZES), each.id)
        )
        plain = [each for each in shapes if _has_default_axes(each.case)]
        if self.of_shape and len(plain) == 1:
            shapes = plain
        others = by_selection if self.of_shape or self.of_group else [s for s in selections if not self._misfits(s)]
        answer.selections = [chosen, *(each for each in selections if each in others and each != chosen)]
        answer.kind = "case" if len(shapes) == 1 else "leaders"
        answer.is_cut_short = len(cases) == MOST_CASES and chosen.groups > len(shapes)
        if shapes[0].group_terms:
            answer.leaders = leaders_among(self._leads_among_runs(shapes))
        elif len(shapes) > 1:
            answer.leaders = leaders_among(Lead(UUID(str(c.best_id)), c.maker, c.margin, c.floor_share) for c in shapes)
        if len(shapes) == 1:
            # Every GPU that the query allows takes part in one case.
            shown = [each for each in cases if each.case == shapes[0].case]
        else:
            # A program that reads only the first example should find the same leader there.
            won = {lead.run_id for leader in answer.leaders[:1] for lead in leader.leads if lead.margin}
            first = next((each for each in shapes if UUID(str(each.best_id)) in won), shapes[0])
            shown = [first, *(each for each in shapes if each is not first)][:_EXAMPLES]
        answer.considered = self.hits_of([*shown, *shapes, *cases][:_MOST_CONSIDERED] if is_wide else shown)

    def _leads_among_runs(self, shapes: list[MeasuredCase]) -> list[Lead]:
        """A maker is held against everyone's runs. A source or a host leaves the others out."""
        met = self.query.changed(without=[each for each in self.of_group if each.term not in shapes[0].group_terms])
        places = [each.term for each in met.of_kind("source", "host")]
        groups = retrieval.groups_of_cases([each.id for each in shapes], places)
        shape_of = {group.key: group.fastest_known_id for group in groups if group.metric_code == LATENCY.code}
        return leads_of(contenders_in(shape_of, met), shape_of, met)

    def hits_of(self, cases: list[MeasuredCase]) -> list[Hit]:
        """Of each case, the groups that differ least."""
        groups: dict[int | None, list[GroupSummary]] = defaultdict(list)
        # A rate is no part of the fastest known.
        read = retrieval.groups_of_cases({each.id for each in cases})
        for group in sorted(read, key=lambda group: (group.metric_code != LATENCY.code, group.key)):
            groups[group.fastest_known_id].append(group)
        found = []
        for each in {each.id: each for each in cases}.values():
            of_case = self.unhonoured + self._differences(each)
            hits = [
                Hit(group, of_case + mismatches(self.of_group, set(group.own_terms.split()), ""))
                for group in groups[each.id]
            ]
            least = min((cost_of(hit.mismatches) for hit in hits), default=0)
            found += [hit for hit in hits if cost_of(hit.mismatches) == least]
        return sorted(found, key=lambda hit: cost_of(hit.mismatches))

    def _differences(self, measured: MeasuredCase) -> list[Mismatch]:
        return self._misfits(measured.selection) + mismatches(self.of_shape, case_terms(measured.case), "")

    def nearest(self, selections: list[Selection], keep: Callable[[MeasuredCase], object] = bool) -> list[MeasuredCase]:
        """Other shapes of the nearest selections, this shape anywhere, and wherever the maker or the like is found."""
        in_order = sorted(selections, key=lambda each: cost_of(self._misfits(each)))
        terms = [each.term for each in self.of_group if self.counts.get(each.term)]
        found = cases_in(in_order[:_NEAR_SELECTIONS], _ANY_SHAPE)
        if self.query.of_kind("axis", "size"):
            found += cases_in(in_order, self.query)
        if terms:
            found += cases_in(in_order, _ANY_SHAPE, terms)
        by_selection = defaultdict(list)
        for each in filter(keep, {each.id: each for each in found}.values()):
            by_selection[each.selection, each.group_terms].append(each)
        asked = self.query.axes

        def nearness(each: MeasuredCase) -> tuple[float, float, int]:
            return _distance(each.case, asked), _distance(each.case, _USUAL_SIZES), each.id

        def cost(each: MeasuredCase) -> tuple[float, bool, int]:
            lacking = mismatches(self.of_group, set(each.group_terms), "")
            return cost_of(self._differences(each) + lacking), not each.margin, selections.index(each.selection)

        few = [each for cases in by_selection.values() for each in heapq.nsmallest(_NEAR_CASES, cases, key=nearness)]
        if not (nearest := heapq.nsmallest(_NEAR_CASES, few, key=cost)):
            return []
        return [*nearest, *_on_each_side(nearest[0], by_selection[nearest[0].selection, nearest[0].group_terms], asked)]


def usual_first(primitive: Primitive) -> list[Selection]:
    """Where a query leaves the choice: rivals, the usual pass, no variant, and then an H100 and bf16."""

    def order(each: Selection) -> tuple[object, ...]:
        weight = (4 if each.device == DEFAULT_GPU else 1) * (2 if each.dtype == "bf16" else 1)
        variants = len(each.variant.split("+")) if each.variant else 0
        return (
            not each.rivals,
            each.pass_name != primitive.usual_pass,
            variants,
            -weight * (each.rivals or each.groups),
            each,
        )

    return sorted(selections_of(primitive), key=order)


def contested_near(case: PrimitiveCase, gpu_filters: list[Filter]) -> list[Hit]:
    """The nearest cases in which makers compete, with how each differs from this one."""
    facts = [Filter.of("pass", case.pass_name), *([Filter.of("dtype", case.dtype)] if case.dtype else [])]
    search = CaseSearch(
        case.definition, Query([*gpu_filters, *facts, *axis_filters(case.definition, dict(case.axes))]), {}
    )
    selections = usual_first(case.definition)
    selections = [each for each in selections if each.rivals] or selections
    return search.hits_of(search.nearest(selections, keep=lambda each: each.margin)[:2])


def _distance(case: PrimitiveCase, sizes: dict[str, int]) -> float:
    wanted = ((size, sizes.get(name, sizes.get(axis_name(name)))) for name, size in case.axes.items())
    return sum(abs(log(size + 1) - log(other + 1)) for size, other in wanted if other is not None)


def _has_default_axes(case: PrimitiveCase) -> bool:
    return all(case.axes.get(name, size) == size for name, size in AXIS_DEFAULTS.items())


def _on_each_side(nearest: MeasuredCase, cases: list[MeasuredCase], asked: dict[str, int]) -> list[MeasuredCase]:
    """Where one axis is all that differs, the next smaller and the next larger size, however far."""
    axes = dict(nearest.case.axes)
    differing = [name for name, size in axes.items() if asked.get(axis_name(name), size) != size]
    if len(differing) != 1:
        return []
    name, wanted = differing[0], asked[axis_name(differing[0])]
    along = {each.case.axes[name]: each for each in cases if {**each.case.axes, name: axes[name]} == axes}
    sides = (max((s for s in along if s < wanted), default=None), min((s for s in along if s > wanted), default=None))
    return [along[size] for size in sides if size is not None]
