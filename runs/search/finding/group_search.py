"""Answers a query from the index of operations: by their titles, families and references."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache

from runs.search.answer import Answer
from runs.search.filters import GPU_KINDS, NAME_KINDS, SIZE_KINDS, Query
from runs.search.finding.contenders import contenders_in
from runs.search.finding.counting import count_among_runs
from runs.search.finding.hits import Hit
from runs.search.finding.large_operations import cases_beside, large_operations
from runs.search.finding.leads import leaders_among, leads_of
from runs.search.finding.nearness import Mismatch, cost_of, mismatches
from runs.search.finding.operations import groups_to_judge, matching_groups, operations_listed, operations_with
from runs.search.finding.rivals import case_of, series_of
from runs.search.index import retrieval
from runs.search.index.case_retrieval import MeasuredCase
from runs.search.index.facets import SUITE_TERM
from runs.search.index.retrieval import MOST_GROUPS, GroupSummary, OperationSummary
from runs.search.index.titles import title_length, title_terms
from runs.search.reading.stop_words import without_stop_words
from runs.search.words import words_of

_OPERATIONS_TRIED = 12
# For each way of loosening the query.
_NEAR_OPERATIONS_TRIED = 3
_OPERATIONS_LISTED = 24
# Where no operation is named, groups are only examples.
_EXAMPLE_GROUPS = 300
# Among near groups, each extra word of a title counts against it a little.
_COST_OF_A_WORD = 0.3


def exact_hits(query: Query, counts: dict[str, int]) -> list[Hit]:
    operations = operations_with([query.filters], counts, _OPERATIONS_TRIED)
    groups = matching_groups(operations, query.filters, _most_groups(query, len(operations)))
    return _in_order_of_fit([hit for hit in as_hits(groups, query) if not hit.mismatches], query)


def nearest_hits(query: Query, counts: dict[str, int]) -> list[Hit]:
    known = [each for each in query.filters if counts.get(each.term)]
    # A reference names one operation, whatever else was typed. A number is never a name by itself.
    names = [each for each in known if each.kind == "ref"] or [each for each in known if each.kind in NAME_KINDS]
    worded = [each for each in names if len(each.value) > 1 and not each.value.isdigit()]
    if not worded and query.of_kind(*NAME_KINDS):
        return []
    conditions = [each for each in known if each.kind not in NAME_KINDS]
    unsized = [each for each in conditions if each.kind not in SIZE_KINDS]
    # Ever looser: all the conditions, all but one, no sizes, only the GPU, only the name.
    attempts = [
        conditions,
        *([each for each in conditions if each != dropped] for dropped in conditions[:6]),
        unsized,
        [each for each in unsized if each.kind in GPU_KINDS],
        [],
    ]
    operations = operations_with(([*names, *rest] for rest in attempts), counts, _NEAR_OPERATIONS_TRIED)
    if not operations:
        rarest = sorted(worded, key=lambda each: counts[each.term])[:3]
        operations = operations_with([worded, *([each] for each in rarest)], counts, _OPERATIONS_TRIED)
    groups = groups_to_judge(operations, query.filters, _most_groups(query, len(operations)))
    return _in_order_of_fit(as_hits(groups, query), query)


def _most_groups(query: Query, operations: int) -> int:
    return MOST_GROUPS if query.of_kind(*NAME_KINDS, *SIZE_KINDS) or operations == 1 else _EXAMPLE_GROUPS


def answer_of(hits: list[Hit], query: Query, counts: dict[str, int]) -> Answer:
    answer = Answer(query, counts, "case" if hits else "none", hits)
    if not hits:
        return answer
    if operations := _several_meant(hits[0], query, counts):
        answer.kind, answer.operations = "operations", operations
        return answer
    cases, matching = _cases_of_a_large_operation(hits[0], query)
    if matching > 1:
        # A maker is held against everyone who measured the same case.
        operation = "" if query.of_kind("by") else hits[0].summary.operation
        answer.leaders = count_among_runs(cases, query, operation).leaders
        answer.kind, answer.is_cut_short = "leaders" if answer.leaders else "case", len(cases) < matching
        return answer
    series = _series(hits, query)
    shape_of: dict[str, Hashable] = {group.key: case_of(group) for group in series}
    if len(set(shape_of.values())) > 1 and not any(each.field in SIZE_KINDS for each in hits[0].mismatches):
        answer.kind = "leaders"
    else:
        shape_of = {key: shape for key, shape in shape_of.items() if shape == case_of(hits[0].summary)}
    if query.of_kind("by"):
        # A maker is held against everyone who measured the same case of a primitive.
        ids = {group.fastest_known_id for group in series if group.fastest_known_id and group.key in shape_of}
        rivals = retrieval.groups_of_cases(ids, [each.term for each in query.of_kind("source", "host")])
        shape_of |= {group.key: case_of(group) for group in rivals if group.metric_code == series[0].metric_code}
    if answer.kind == "leaders" or query.of_kind("by"):
        answer.leaders = leaders_among(leads_of(contenders_in(shape_of, query), query, shape_of))
    if answer.kind == "leaders" and not answer.leaders:
        answer.kind = "case"
    return answer


def _cases_of_a_large_operation(top: Hit, query: Query) -> tuple[list[MeasuredCase], int]:
    """Those that differ from this group only in their sizes, unless its sizes are what differs from the query."""
    if top.summary.operation not in large_operations() or any(each.field in SIZE_KINDS for each in top.mismatches):
        return [], 0
    terms = set(top.summary.terms)
    return cases_beside(top.summary, [each for each in query.filters if each.term in terms])


def title_says_more(title: str, query: Query) -> bool:
    words = query.of_kind("word")
    said = {word for each in query.of_kind("dtype", "vendor") for word in words_of(each.value)}
    own = [word for word in without_stop_words(words_of(title)) if not (word.isdigit() or word in said)]
    return bool(words) and len(own) > len(words)


def _several_meant(top: Hit, query: Query, counts: dict[str, int]) -> list[OperationSummary]:
    """`conv2d` and `vllm` name no one operation, so none of theirs is crowned. Empty if the query singles one out."""
    missing = {each.requested for each in top.mismatches}
    met = query.changed(without=[each for each in query.filters if each.label in missing])
    words = set(query.values_of("word"))
    # `norm` and `activation` also find titles that lack the word.
    has_its_name = words and words <= set(words_of(top.summary.title))
    has_a_shape = met.of_kind(*NAME_KINDS) and (met.of_kind("shape") or met.axes.keys() - {"kernel_size"})
    if _is_other_work(top.summary, met, counts):
        return operations_listed(met.filters, counts, _OPERATIONS_LISTED)
    is_unique = any(counts.get(term) == 1 for term in met.terms)
    if is_unique or has_a_shape or not met.filters or (has_its_name and not title_says_more(top.summary.title, query)):
        return []
    operations = operations_listed(met.filters, counts, _OPERATIONS_LISTED)
    return operations if len(operations) > 1 else []


def _is_other_work(group: GroupSummary, query: Query, counts: dict[str, int]) -> bool:
    """It alone may meet the query's conditions, and is still not what the query names."""
    is_referred_to = any("/" in name or "-" in name for name in query.values_of("ref"))
    if is_referred_to or SUITE_TERM in group.workload_terms or not title_says_more(group.title, query):
        return False
    # KernelBench's level 2 joins several operations, so its only 5x5 convolution is no answer to `conv2d 5x5`.
    if group.reference.startswith("level2/"):
        return True
    # Nor is "relu squared" an answer to `relu backward`, while something is called just "ReLU".
    plainest = operations_listed(query.of_kind("word"), counts, 1)
    return any(not title_says_more(each.title, query) for each in plainest)


def _series(hits: list[Hit], query: Query) -> list[GroupSummary]:
    """The groups that differ from the first only in their sizes or their method."""
    top = hits[0]
    groups = [hit.summary for hit in hits if cost_of(hit.mismatches) == cost_of(top.mismatches)]
    if len(hits) == MOST_GROUPS:
        dtypes = [term for term in top.summary.workload_terms.split() if term.startswith("dtype:")]
        narrower = [*top.summary.hardware_terms.split(), *dtypes, *set(query.terms).intersection(top.summary.terms)]
        groups = retrieval.groups_of([top.summary.operation], narrower)
    return [group for group in groups if series_of(group) == series_of(top.summary)]


def contested_near(lone: Hit, query: Query) -> list[Hit]:
    groups = [each for each in groups_to_judge([lone.summary.operation], query.filters, MOST_GROUPS) if each.ranked > 1]
    return _in_order_of_fit(as_hits(groups, query), query)[:2]


def as_hits(groups: Iterable[GroupSummary], query: Query) -> list[Hit]:
    """Many groups share a GPU, a workload or a title, and each of those is compared with the query once."""
    filters = defaultdict(list)
    for each in query.filters:
        filters[retrieval.TERM_COLUMNS.get(each.kind, "title")].append(each)

    @cache
    def of_operation(slug: str, title: str, family: str, reference: str) -> list[Mismatch]:
        return mismatches(filters["title"], title_terms(slug, title, family, reference).keys(), title)

    @cache
    def of_part(column: str, terms: str, name: str = "") -> list[Mismatch]:
        return mismatches(filters[column], set(terms.split()), name)

    return [
        Hit(
            group,
            of_operation(group.operation, group.title, group.family, group.reference)
            + of_part("hardware_terms", group.hardware_terms, group.gpu)
            + of_part("workload_terms", group.workload_terms)
            + of_part("own_terms", group.own_terms),
        )
        for group in groups
    ]


def _in_order_of_fit(hits: list[Hit], query: Query) -> list[Hit]:
    words, hints = [each.term for each in query.of_kind("word")], set(query.hints) - {"with", "for", "kernel"}
    sides = {side for each in query.filters if each.kind in ("size", "shape") for side in each.value.split("x")}
    sizes = [f"={side} " for side in sides]

    @cache
    def name_fit(slug: str, title: str, family: str, reference: str) -> tuple[int, int]:
        distances = title_terms(slug, title, family, reference)
        distance = max([title_length(title), *(distances.get(word, 0) for word in words)])
        hints_found = len(hints.intersection(words_of(title))) if hints else 0
        return hints_found, distance

    def best_first(hit: Hit) -> tuple[object, ...]:
        group = hit.summary
        hints_found, distance = name_fit(group.operation, group.title, group.family, group.reference)
        costs = [mismatch.cost for mismatch in hit.mismatches]
        cost = sum(costs, start=_COST_OF_A_WORD * distance) if costs else 0
        among_operations = (-hints_found, distance, -group.operation_runs, group.operation)
        # `gemm 4096` and `gemm 4096x4096` mean the square one, sooner than any other with a side of 4096.
        axes_of_that_size = sum(map(group.workload_terms.count, sizes))
        as_an_answer = (not group.has_usual_pass, group.is_host_clock, group.ranked < 2)
        within_operation = (*as_an_answer, -axes_of_that_size, group.sort_key, group.key)
        return cost, group.leading_figure is None, among_operations, within_operation

    return sorted(hits, key=best_first)
