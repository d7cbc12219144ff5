"""The runs that may lead some groups, as light rows, and which of them a query asks about."""

from collections.abc import Collection
from typing import Any, NamedTuple
from uuid import UUID

from kernelindex.lib.db.digests import digest_bytes, digest_text
from kernelindex.lib.db.prepared import fetch
from runs.manifests.metrics import LATENCY, metric_from_code
from runs.policy.ranking import is_demoted
from runs.search.filters import Filter, Query
from runs.search.index import makers
from runs.search.index.sql import among, as_uuid

_MOST_READ = 20_000
# Each of these covers narrower names, which a run is then called by.
_WIDE_TERMS = ("by:pytorch", "by:flashattention", "by:llm", "by:triton")


class Contender(NamedTuple):
    id: UUID
    group: str
    # Its row in FastestKnown, if its group has one.
    case_id: int | None
    position: int
    # Lower is better, also for a rate.
    time: float
    peak_memory_bytes: int | None
    floor_share: float | None
    maker: str
    is_submitted: bool
    terms: frozenset[str]


def contenders_in(keys: Collection[str], query: Query) -> list[Contender]:
    """Those with the evidence and the figure that the query asks for, the best first."""
    return _contenders(*among("g.key", list(map(digest_bytes, keys))), query) if keys else []


def contenders_of_cases(ids: Collection[int], query: Query, operation: str = "") -> list[Contender]:
    """The same of the groups that timed these cases. A source or a host in the query leaves the others out."""
    if not ids:
        return []
    is_asked_for, parameters = among("g.fastest_known_id", ids)
    places = [f"% {each.term} %" for each in query.of_kind("source", "host")]
    conditions = [is_asked_for, "g.metric_code = %s", *("g.terms LIKE %s" for _ in places)]
    parameters += [LATENCY.code, *places]
    if operation:
        conditions.append("g.operation_id = %s")
        parameters.append(operation)
    return _contenders(" AND ".join(conditions), parameters, query)


def _contenders(of_groups: str, parameters: list[Any], query: Query) -> list[Contender]:
    sql = f"""SELECT r.id, g.key, g.fastest_known_id, r.position, r.figure, r.metric_code, r.peak_memory_bytes,
            r.floor_share, r.evidence, r.less_work, r.doubt_codes, i.maker, i.title, i.written_by_model, i.owner
        FROM runs_comparisongroup g JOIN runs_run r ON r.group_id = g.key
        JOIN runs_implementation i ON i."key" = r.implementation_id
        WHERE {of_groups} AND r."rank" IS NOT NULL LIMIT {_MOST_READ}"""
    levels, needs_memory = query.trusted_levels, query.asks_for_memory
    found = []
    for row in fetch(sql, parameters):
        id, group, case_id, position, figure, metric, memory, share, evidence, less_work, doubts = row[:11]
        maker, title, model, owner = row[11:]
        if evidence in levels and (memory or not needs_memory) and not is_demoted(less_work, doubts.split()):
            figures = (metric_from_code(metric).time_of(figure), memory, share)
            terms = makers.maker_terms(maker, title, model)
            found.append(
                Contender(as_uuid(id), digest_text(group), case_id, position, *figures, maker, bool(owner), terms)
            )
    return sorted(found, key=lambda each: (each.peak_memory_bytes if needs_memory else each.time, each.position))


def picks_runs(query: Query) -> bool:
    """Whether the answer can be another run than its group's leader."""
    return query.asks_for_evidence or query.asks_for_memory or bool(query.of_kind("by"))


def sides_compared(query: Query) -> list[Filter]:
    """ "vllm triton" names one kernel. "vllm sglang" and "triton vs cutlass" name two."""
    named = query.of_kind("by")
    are_rivals = (
        query.sides or sum(each.value not in makers.PARTS and each.term not in _WIDE_TERMS for each in named) > 1
    )
    return sorted(named, key=lambda each: each.term in _WIDE_TERMS) if len(named) > 1 and are_rivals else []


def name_asked_for(terms: Collection[str], query: Query) -> str | None:
    """What the query calls a run with these terms: empty if it names no maker, and None if it names others."""
    if sides := sides_compared(query):
        return next((side.label for side in sides if side.term in terms), None)
    named = query.of_kind("by")
    return " with ".join(each.label for each in named) if all(each.term in terms for each in named) else None
