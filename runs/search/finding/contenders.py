"""The runs that may lead some groups, as light rows, and which of them a query asks about."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from kernelindex.lib.db.prepared import fetch
from runs.manifests.metrics import metric_from_code
from runs.policy.ranking import is_demoted
from runs.search.filters import Filter, Query
from runs.search.index import makers
from runs.search.index.retrieval import placeholders

_MOST_READ = 20_000
# Each of these covers narrower names, which a run is then called by.
_WIDE_TERMS = ("by:pytorch", "by:flashattention", "by:llm", "by:triton")


class Contender(NamedTuple):
    id: UUID
    group: str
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
    if not keys:
        return []
    sql = f"""SELECT r.id, r.group_id, r.position, r.figure, r.metric_code, r.peak_memory_bytes, r.floor_share,
            r.evidence, r.less_work, r.doubt_codes, i.maker, i.title, i.written_by_model, i.owner
        FROM runs_run r JOIN runs_implementation i ON i."key" = r.implementation_id
        WHERE r.group_id IN ({placeholders(keys)}) AND r."rank" IS NOT NULL LIMIT {_MOST_READ}"""
    levels, needs_memory = query.trusted_levels, query.asks_for_memory
    found = []
    for row in fetch(sql, [*keys]):
        id, group, position, figure, metric, memory, share, evidence, less_work, doubts = row[:10]
        maker, title, model, owner = row[10:]
        if evidence in levels and (memory or not needs_memory) and not is_demoted(less_work, doubts.split()):
            time = metric_from_code(metric).time_of(figure)
            terms = makers.maker_terms(maker, title, model)
            figures = (time, memory, share)
            found.append(Contender(UUID(str(id)), group, position, *figures, maker, bool(owner), terms))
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
