"""Each run's rank, record and evidence level within its comparison group. It reads no database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from kernelindex.lib.db.changes import Columns
from runs.models import ComparisonGroup, Confirmation, Implementation, Run
from runs.models.fastest_known import fastest_known_id
from runs.policy import evidence, ranking
from runs.search.index.facets import MEMORY_TERM, as_text, host_terms, trust_terms
from runs.search.index.makers import maker_terms

_NO_RECORD: Columns = {"record_at": None, "beaten_figure": None, "holds_record": False, "holder_since": None}


@dataclass(frozen=True)
class Surroundings:
    """What ranking needs to know beside a batch of groups and their runs."""

    implementations: Mapping[str, Implementation]
    # The digests of the source texts and samples that the site can show.
    available_files: set[str]
    confirmations: Mapping[UUID, list[Confirmation]] = field(default_factory=dict)
    # By a successor's id: when it took the place of the run before it.
    arrivals: Mapping[UUID, datetime] = field(default_factory=dict)


def places_in(
    group: ComparisonGroup, members: Sequence[Run], around: Surroundings
) -> Iterator[tuple[Run | ComparisonGroup, Columns]]:
    """The derived columns of each run, and then of the group, which needs its workload and environment loaded."""
    runs = {run.digest: run for run in members}
    contenders = {run.digest: run.as_contender() for run in members if not run.reasons_unranked}
    tiers = ranking.rank(contenders.values(), strict=group.is_strict)
    ranks = {contender.digest: rank for rank, tier in enumerate(tiers, 1) for contender in tier}
    unranked = sorted(run.digest for run in members if run.digest not in ranks and run.is_listed)
    positions = {digest: position for position, digest in enumerate([*ranks, *unranked], 1)}
    close = ranking.too_close_to_call(tiers)
    records = _record_columns(runs, contenders, around.arrivals, group.is_strict)
    terms = {f"source:{runs[digest].source_id}" for digest in positions}
    floor, is_complete = group.floor, group.environment.is_complete
    floor_ns = floor.ns if floor else None
    for digest, run in runs.items():
        implementation, confirmations = around.implementations[run.implementation_id], around.confirmations.get(run.id)
        level = evidence.evidence_level(
            has_source=implementation.source_file_id in around.available_files,
            has_samples=run.samples_file_id in around.available_files,
            environment_complete=is_complete,
            confirmations=[evidence.Confirmation(each.runner_key, each.device) for each in confirmations or ()],
        )
        rank = ranks.get(digest)
        if rank:
            terms.update(trust_terms(level), _terms_of_ranked(run, implementation))
        columns = {
            "rank": rank,
            "position": positions.get(digest),
            "too_close_to_call": digest in close,
            "floor_share": floor_ns / run.latency_ns if rank and floor_ns is not None and run.latency_ns else None,
            "fits_cache": bool(rank and floor and floor.fits_cache),
            **records.get(digest, _NO_RECORD),
            "evidence": level,
            "confirmed_at": max(each.at for each in confirmations) if confirmations else None,
        }
        yield run, columns
    leading = [runs[digest] for digest in ranks if contenders[digest].may_lead]
    baseline = next((run for run in leading if around.implementations[run.implementation_id].is_baseline), None)
    columns = {
        "listed_count": len(positions),
        "terms": as_text(terms),
        "ranked_count": len(ranks),
        "leader_id": leading[0].id if leading else None,
        "leading_figure": leading[0].figure if leading else None,
        "baseline_id": baseline.id if baseline else None,
        "baseline_figure": baseline.figure if baseline else None,
        "fastest_known_id": fastest_known_id_of(group),
    }
    yield group, columns


def _record_columns(
    runs: dict[str, Run], ranked: dict[str, ranking.Contender], arrivals: Mapping[UUID, datetime], strict: bool
) -> dict[str, Columns]:
    """By digest, for the runs that have set or hold a record."""
    past = [
        run.as_contender(arrivals.get(run.superseded_by)) if run.superseded_by else ranked[run.digest]
        for run in runs.values()
        if run.counts_in_history
    ]
    history = ranking.records(past, strict=strict)
    columns = {}
    for record in history:
        beaten = runs[record.beaten.digest].figure if record.beaten else None
        columns[record.run.digest] = _NO_RECORD | {"record_at": record.run.observed_at, "beaten_figure": beaten}
    if holder := ranking.holder([run for run in past if run.superseded_at is None], strict=strict):
        holding = {"holds_record": True, "holder_since": ranking.holding_since(holder, history[-1].run)}
        columns[holder.digest] = columns.get(holder.digest, _NO_RECORD) | holding
    return columns


def _terms_of_ranked(run: Run, implementation: Implementation) -> frozenset[str]:
    terms = maker_terms(implementation.maker, implementation.title, implementation.written_by_model)
    if run.machine:
        terms |= host_terms(run.machine)
    return terms | {MEMORY_TERM} if run.peak_memory_bytes else terms


def fastest_known_id_of(group: ComparisonGroup) -> int | None:
    case_key, environment = group.workload.case_key, group.environment
    if not case_key or environment.gpu_count != 1 or group.is_host_clock:
        return None
    return fastest_known_id(case_key, environment.device_id)
