"""Reading the index of operations, and their groups."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from kernelindex.lib.db.digests import digest_text
from kernelindex.lib.db.prepared import fetch
from runs.manifests.metrics import LATENCY
from runs.search.filters import GPU_KINDS
from runs.search.index.facets import case_terms
from runs.search.index.sql import among, placeholders
from runs.vocabulary.primitives import LOSS_FAMILIES, PrimitiveCase

_Terms = tuple[str, ...]
MOST_GROUPS = 3000
# PostgreSQL plans each EXISTS as a join, and needs seconds to order thirty.
_MOST_JOINED = 4
# Where a group keeps each kind of term. The other kinds belong to its operation.
TERM_COLUMNS = {
    **dict.fromkeys(GPU_KINDS, "hardware_terms"),
    **dict.fromkeys(["dtype", "shape", "axis", "size", "pass", "config"], "workload_terms"),
    **dict.fromkeys(["source", "trust", "by", "host", "figure"], "own_terms"),
}
# The groups must be read first. From a GPU, PostgreSQL would walk the groups of every operation on it.
_GROUPS = """runs_comparisongroup g
    LEFT JOIN runs_workload w ON w."key" = g.workload_id LEFT JOIN runs_environment e ON e.digest = g.environment_id"""


class GroupSummary(NamedTuple):
    """What a search needs to know of a comparison group."""

    key: str
    workload: str
    operation: str
    title: str
    family: str
    reference: str
    operation_runs: int
    gpu: str
    device_id: str
    ranked: int
    metric_code: str
    leading_figure: float | None
    variant: str
    sort_key: str
    hardware_terms: str
    workload_terms: str
    own_terms: str
    case_key: str
    fastest_known_id: int | None
    is_host_clock: bool

    @property
    def case(self) -> PrimitiveCase | None:
        return PrimitiveCase.from_key(self.case_key) if self.case_key else None

    @property
    def has_usual_pass(self) -> bool:
        usual = "full" if self.family in LOSS_FAMILIES else "forward"
        return f" pass:{usual} " in self.workload_terms

    @property
    def terms(self) -> list[str]:
        """With the axes of its primitive, if it has one."""
        stored = (self.hardware_terms + self.workload_terms + self.own_terms).split()
        return [*stored, *sorted(case_terms(case))] if (case := self.case) else stored


class OperationSummary(NamedTuple):
    slug: str
    title: str
    reference: str
    runs: int


_COLUMNS = {
    "key": "g.key",
    "operation": "o.slug",
    "title": "o.title",
    "family": "o.family",
    "reference": "o.reference",
    "operation_runs": "o.run_count",
    "gpu": "e.gpu",
    "device_id": "e.device_id",
    "ranked": "g.ranked_count",
    "metric_code": "g.metric_code",
    "leading_figure": "g.leading_figure",
    "workload": "g.workload_id",
    "variant": "r.variant",
    "sort_key": "w.sort_key",
    "hardware_terms": "e.terms",
    "workload_terms": "w.terms",
    "own_terms": "g.terms",
    "case_key": "w.case_key",
    "fastest_known_id": "g.fastest_known_id",
    "is_host_clock": "g.is_host_clock",
}
_SUMMARY = ", ".join(_COLUMNS[name] for name in GroupSummary._fields)
_HAS_TERM = "EXISTS (SELECT 1 FROM runs_operationterm WHERE operation_id = t.operation_id AND term = %s)"


def operations_with(
    attempts: Iterable[_Terms], counts: Mapping[str, int], most: int, *, unchecked: Collection[str] = ()
) -> dict[_Terms, list[str]]:
    """For each list of terms, the most plainly named operations that have a group with all of them."""
    # In one order, so that queries of the same form share a prepared statement.
    in_order = sorted(attempts, key=lambda terms: [term.partition(":")[0] for term in terms])
    selects, parameters = [], []
    for place, terms in enumerate(in_order):
        condition, its_parameters = _has_group_with(terms, counts, unchecked)
        parameters += its_parameters
        selects.append(
            f"""SELECT * FROM (SELECT {place:d}, t.distance, t.operation_id FROM runs_operationterm t WHERE {condition}
            ORDER BY t.distance, t.operation_id LIMIT {most:d}) found"""
        )
    found: dict[_Terms, list[str]] = {terms: [] for terms in in_order}
    for place, _, slug in sorted(fetch(" UNION ALL ".join(selects), parameters) if selects else ()):
        found[in_order[place]].append(slug)
    return found


def operations_listed(
    terms: Sequence[str], counts: Mapping[str, int], most: int, without: str = "", *, unchecked: Collection[str] = ()
) -> list[OperationSummary]:
    """Those that have a group with all these terms, and not the term `without`. The most plainly named come first,
    or the largest if no term is a name."""
    condition, parameters = _has_group_with(terms, counts, unchecked)
    is_named = any(term.partition(":")[0] not in TERM_COLUMNS for term in terms)
    sql = f"""SELECT o.slug, o.title, o.reference, o.run_count FROM runs_operationterm t
        JOIN runs_operation o ON o.slug = t.operation_id WHERE NOT {_HAS_TERM} AND {condition}
        ORDER BY {"t.distance," if is_named else ""} o.run_count DESC, o.slug LIMIT {most:d}"""
    return list(map(OperationSummary._make, fetch(sql, [without, *parameters])))


def _has_group_with(
    terms: Sequence[str], counts: Mapping[str, int], unchecked: Collection[str]
) -> tuple[str, list[str]]:
    """A condition on the index's row `t`, with its parameters. It starts from the rarest term.

    An `unchecked` operation need only have each term, in whichever of its groups.
    """
    rarest, *others = sorted(terms, key=lambda term: counts.get(term, 0))
    joined, counted = others[:_MOST_JOINED], sorted(set(others[_MOST_JOINED:]))
    conditions, parameters = ["t.term = %s", *(_HAS_TERM for _ in joined)], [rarest, *joined, *counted]
    if counted:
        conditions.append(
            f"""(SELECT count(DISTINCT term) FROM runs_operationterm
            WHERE operation_id = t.operation_id AND term IN ({placeholders(counted)})) = {len(counted):d}"""
        )
    has_all, patterns = _in_one_group(terms)
    if len(patterns) > 1:
        is_unchecked, slugs = among("t.operation_id", [*unchecked] or [""])
        of_operation = f"SELECT 1 FROM {_GROUPS} WHERE g.operation_id = t.operation_id AND {has_all} LIMIT 1"
        conditions.append(f"({is_unchecked} OR ({of_operation}) = 1)")
        parameters += [*slugs, *patterns]
    return " AND ".join(conditions), parameters


def groups_of(operations: Collection[str], terms: Sequence[str] = (), most: int = MOST_GROUPS) -> list[GroupSummary]:
    return _groups("g.operation_id", operations, terms, most)


def groups_of_cases(ids: Collection[int], terms: Sequence[str] = ()) -> list[GroupSummary]:
    """By the ids of their rows in FastestKnown."""
    return _groups("g.fastest_known_id", ids, terms, MOST_GROUPS)


def groups_without_a_case(operation: str) -> list[GroupSummary]:
    """Those that no selection counts."""
    is_left_out = f"(g.fastest_known_id IS NULL OR g.leader_id IS NULL OR NOT (g.metric_code = '{LATENCY.code}'))"
    return _groups("g.operation_id", [operation], (), MOST_GROUPS, is_left_out)


def _groups(
    column: str, values: Collection[str | int], terms: Sequence[str], most: int, condition: str = "TRUE"
) -> list[GroupSummary]:
    if not values:
        return []
    is_asked_for, parameters = among(column, values)
    has_all, patterns = _in_one_group(terms)
    # Without the order, PostgreSQL may expect to reach the limit soon, and read the whole table instead of an index.
    sql = f"""SELECT {_SUMMARY} FROM {_GROUPS} LEFT JOIN runs_operation o ON o.slug = g.operation_id
        LEFT JOIN runs_operationrevision r ON r."key" = w.revision_id
        WHERE {is_asked_for} AND {has_all} AND {condition} ORDER BY {column} LIMIT {most:d}"""
    rows = fetch(sql, [*parameters, *patterns])
    return [GroupSummary(digest_text(key), digest_text(workload), *others) for key, workload, *others in rows]


def _in_one_group(terms: Sequence[str]) -> tuple[str, list[str]]:
    """A condition, with its parameters, that a listed group has each of these terms that groups keep."""
    conditions, patterns = ["g.listed_count > 0"], []
    for term in terms:
        if name := TERM_COLUMNS.get(term.partition(":")[0]):
            # Without coalesce, the condition would turn its outer join into one that may be read in any order.
            conditions.append(f"coalesce({_COLUMNS[name]}, '') LIKE %s")
            patterns.append(f"% {term} %")
    return " AND ".join(conditions), patterns
