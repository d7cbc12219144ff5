"""An operation that sweeps a primitive has too many groups to try, so it is read through that primitive's cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kernelindex.lib.db.prepared import fetch
from runs.catalog_facts import until_next_write, until_next_write_up_to
from runs.search.filters import Filter, Query
from runs.search.finding.case_filters import CaseFilters
from runs.search.finding.counting import cases_to_count
from runs.search.finding.nearest_cases import nearest_cases
from runs.search.index import facets, retrieval
from runs.search.index.case_retrieval import IndexedSelection, MeasuredCase, usual_first
from runs.search.index.retrieval import GroupSummary
from runs.search.index.shape_tree import ShapeTree
from runs.search.index.sql import among
from runs.search.reading.primitive_axes import in_axes_of
from runs.vocabulary.primitives import PRIMITIVES, Primitive

_FEWEST_GROUPS = 300
# Its other groups are kept in memory, so there must be few.
_LEAST_SHARE_OF_CASES = 0.95
# Of all operations together. Each takes about a kilobyte.
_MOST_GROUPS_KEPT = 3 * retrieval.MOST_GROUPS
_EXAMPLES = 8


class LargeOperation(NamedTuple):
    # Those that it has cases of.
    primitives: list[Primitive]
    # No case leads to a group that has no primitive, no leader or no latency.
    groups_without_a_case: int


@until_next_write
def large_operations() -> dict[str, LargeOperation]:
    """By slug."""
    kinds = {facets.selection_kind(slug): primitive for slug, primitive in PRIMITIVES.items()}
    is_of_a_selection, parameters = among("t.kind", kinds)
    sql = f"""SELECT o.slug, o.group_count, t.kind, sum(own."groups") FROM runs_term t
        JOIN runs_operationterm own ON own.term = t.text JOIN runs_operation o ON o.slug = own.operation_id
        WHERE {is_of_a_selection} AND o.group_count >= %s GROUP BY o.slug, o.group_count, t.kind ORDER BY t.kind"""
    primitives, totals = defaultdict(list), {}
    with_a_case: Counter[str] = Counter()
    for slug, all_groups, kind, groups in fetch(sql, [*parameters, _FEWEST_GROUPS]):
        primitives[slug].append(kinds[kind])
        totals[slug] = all_groups
        with_a_case[slug] += groups
    return {
        slug: LargeOperation(primitives[slug], total - with_a_case[slug])
        for slug, total in totals.items()
        if with_a_case[slug] >= max(total * _LEAST_SHARE_OF_CASES, total - retrieval.MOST_GROUPS)
    }


def other_groups(slug: str, filters: Sequence[Filter] = ()) -> list[GroupSummary]:
    """Those that no case leads to, and that meet the filters of a group."""
    if not large_operations()[slug].groups_without_a_case:
        return []
    wanted = {each.term for each in filters if each.kind in retrieval.TERM_COLUMNS}
    return [group for group in _groups_without_a_case(slug) if wanted.issubset(group.terms)]


@until_next_write_up_to(_MOST_GROUPS_KEPT, size_of=len)
def _groups_without_a_case(slug: str) -> list[GroupSummary]:
    return retrieval.groups_without_a_case(slug)


def has_a_group(slug: str, filters: Sequence[Filter]) -> bool:
    return next(_matching(slug, filters), None) is not None or bool(other_groups(slug, filters))


def matching_cases(slug: str, filters: Sequence[Filter]) -> list[MeasuredCase]:
    """A few of the usual selection. If sizes are given, one of each other too, since all GPUs compete in a case."""
    found: list[MeasuredCase] = []
    for wanted, selection, shapes in _matching(slug, filters):
        found += selection.cases(shapes.nearest(wanted.usual_sizes, 1 if found else _EXAMPLES))
        if not wanted.gives_sizes:
            break
    return found


def near_cases(slug: str, filters: Sequence[Filter]) -> list[MeasuredCase]:
    found = []
    for primitive in large_operations()[slug].primitives:
        wanted = _read_as(primitive, filters)
        selections = usual_first(primitive)
        terms = [f"ref:{slug}", *(each.term for each in wanted.of_group)]
        found += nearest_cases(wanted, selections, terms[:1])
        found += nearest_cases(wanted, selections, terms) if terms[1:] else []
    return found


def cases_beside(group: GroupSummary, filters: Sequence[Filter]) -> tuple[list[MeasuredCase], int]:
    """The matching cases in the selection of one of its groups, or a sample of them, and how many there are."""
    case = group.case
    own = case and (case.primitive, group.gpu, case.dtype, case.pass_name, case.variant)
    for wanted, each, shapes in _matching(group.operation, filters):
        if own == (each.primitive, each.device_name, *each.choices):
            return cases_to_count(each, shapes, wanted.usual_sizes), len(shapes)
    return [], 0


def _matching(slug: str, filters: Sequence[Filter]) -> Iterator[tuple[CaseFilters, IndexedSelection, ShapeTree]]:
    for primitive in large_operations()[slug].primitives:
        wanted = _read_as(primitive, filters)
        terms = [f"ref:{slug}", *(each.term for each in wanted.of_group)]
        for selection in filter(wanted.allow, usual_first(primitive)):
            if shapes := wanted.shapes_in(selection, terms):
                yield wanted, selection, shapes


def _read_as(primitive: Primitive, filters: Sequence[Filter]) -> CaseFilters:
    query = Query(list(filters))
    return CaseFilters(primitive, in_axes_of(primitive, query) if query.of_kind("shape") else query)
