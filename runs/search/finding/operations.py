"""The operations and groups that meet some filters, however large the operations are."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set

from runs.search.filters import Filter
from runs.search.finding.large_operations import has_a_group, large_operations, matching_cases, near_cases, other_groups
from runs.search.index import retrieval
from runs.search.index.retrieval import GroupSummary, OperationSummary


def operations_with(attempts: Iterable[Sequence[Filter]], counts: Mapping[str, int], most: int) -> set[str]:
    """For each list of filters, the most plainly named operations that have a group which meets them all."""
    possible = {
        tuple(sorted(_terms(filters))): filters
        for filters in attempts
        if filters and all(counts.get(each.term) for each in filters)
    }
    large, slugs = large_operations(), set()
    for terms, found in retrieval.operations_with(possible, counts, most + len(large), unchecked=large).items():
        slugs.update([slug for slug in found if _passes(slug, possible[terms])][:most])
    return slugs


def operations_listed(
    filters: Sequence[Filter], counts: Mapping[str, int], most: int, without: str = ""
) -> list[OperationSummary]:
    large = large_operations()
    found = retrieval.operations_listed(_terms(filters), counts, most + len(large), without, unchecked=large)
    return [each for each in found if _passes(each.slug, filters)][:most]


def _passes(slug: str, filters: Sequence[Filter]) -> bool:
    """The index says that it has each term. Only of a small operation does it say that one group has them all."""
    of_groups = [each for each in filters if each.kind in retrieval.TERM_COLUMNS]
    return len(of_groups) < 2 or slug not in large_operations() or has_a_group(slug, of_groups)


def matching_groups(slugs: Collection[str], filters: Sequence[Filter], most: int) -> list[GroupSummary]:
    """Of a large operation, only some examples."""
    large = large_operations().keys() & slugs
    cases = {case.id for slug in large for case in matching_cases(slug, filters)}
    of_small = retrieval.groups_of(set(slugs) - large, _terms(filters), most)
    return of_small + _with_other_groups(retrieval.groups_of_cases(cases, _terms(filters)), large, filters)


def groups_to_judge(slugs: Collection[str], filters: Sequence[Filter], most: int) -> list[GroupSummary]:
    """All groups of the small operations, and of a large one those that come nearest to the filters."""
    large = large_operations().keys() & slugs
    cases = {case.id for slug in large for case in near_cases(slug, filters)}
    of_small = retrieval.groups_of(set(slugs) - large, most=most)
    return of_small + _with_other_groups(retrieval.groups_of_cases(cases), large, [])


def _with_other_groups(of_cases: list[GroupSummary], large: Set[str], filters: Sequence[Filter]) -> list[GroupSummary]:
    """These operations' own groups of some cases, and then those that no case leads to."""
    own = [each for each in of_cases if each.operation in large]
    others = [each for slug in sorted(large) for each in other_groups(slug, filters)]
    return list({each.key: each for each in own + others}.values())


def _terms(filters: Sequence[Filter]) -> list[str]:
    return [each.term for each in filters]
