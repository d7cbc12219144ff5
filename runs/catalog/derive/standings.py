"""Rank, record and evidence level of every run in a comparison group."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any, cast
from uuid import UUID

from django.db.models import Case, Exists, F, OuterRef, Q, Value, When

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, Columns, apply, compare
from runs.catalog.derive.fastest_known import fastest_known_changes
from runs.catalog.derive.index import update_index
from runs.catalog.derive.shapes import ShapeUpdate
from runs.catalog.derive.succession import arrivals_of
from runs.catalog.derive.tallies import Moves
from runs.hooks import AFTER_RANKING, BEFORE_RANKING
from runs.models import Artifact, ComparisonGroup, Confirmation, Run
from runs.models.fastest_known import fastest_known_id
from runs.models.run_queries import PAST_COMMIT
from runs.policy import evidence, ranking
from runs.search.index.facets import MEMORY_TERM, as_text, host_terms, trust_terms
from runs.search.index.makers import maker_terms


def rank_groups(keys: Iterable[str]) -> None:
    """Bring these groups, their fastest known and their operations' index up to date, inside a catalog write."""
    operations: set[str] = set()
    moves = Moves()
    shapes = ShapeUpdate()
    for batch in batched(keys):
        followers = [cast(Run, change.row) for changes_of in BEFORE_RANKING for change in apply(changes_of(batch))]
        for groups in batched({*batch, *(run.group_id for run in followers)}):
            links = ComparisonGroup.objects.filter(key__in=groups).values_list("operation", "fastest_known")
            # A group that is given another primitive leaves one fastest known, and joins another.
            before = list(links.all())
            changes = apply(standing_changes(groups))
            operations.update(slug for slug, _ in before)
            if ids := {id for _, id in (*before, *links.all()) if id is not None}:
                changes += apply(fastest_known_changes(ids))
                shapes.note(ids, changes)
            moves.note(changes)
            for take_note in AFTER_RANKING:
                take_note(changes)
    apply(moves.tally_changes())
    apply(shapes.changes())
    update_index(operations)


def standing_changes(keys: Collection[str]) -> Iterator[Change]:
    runs = (
        Run.objects.filter(group_id__in=keys)
        .defer("spec", "metadata", "provenance_json")
        .with_source_flag()
        .annotate(
            is_baseline=F("implementation__is_baseline"),
            maker=F("implementation__maker"),
            implementation_title=F("implementation__title"),
            written_by_model=F("implementation__written_by_model"),
            has_samples=Exists(Artifact.objects.available().filter(digest=OuterRef("samples_file_id"))),
            environment_complete=F("group__environment__is_complete"),
        )
        .exclude(_settled_past_commits())
    )
    confirmations = defaultdict(list)
    for confirmation in Confirmation.objects.filter(run__group_id__in=keys, rerun__is_retracted=False):
        confirmations[confirmation.run_id].append(confirmation)
    members: dict[str, dict[str, Any]] = defaultdict(dict)
    for run in runs:
        members[run.group_id][run.digest] = run
    arrivals = arrivals_of({run.superseded_by for run in runs if run.superseded_by and run.counts_in_history})
    for group in ComparisonGroup.objects.filter(key__in=keys).with_work():
        yield from _changes_within(group, members[group.key], confirmations, arrivals)


def _settled_past_commits() -> Q:
    """They bear on no other run and have the right columns already. A group may hold thousands, so none is loaded."""
    has_no_standing = Q(rank=None, position=None, too_close_to_call=False, floor_share=None, fits_cache=False)
    has_no_record = Q(record_at=None, beaten_figure=None, holds_record=False, holder_since=None)
    is_unconfirmed = Q(confirmed_at=None) & ~Exists(Confirmation.objects.filter(run=OuterRef("pk")))
    is_reproducible = Q(environment_complete=True, has_source=True, has_samples=True)
    has_right_level = Q(evidence=Case(When(is_reproducible, Value("reproducible")), default=Value("reported")))
    return PAST_COMMIT & has_no_standing & has_no_record & is_unconfirmed & has_right_level


def _record_columns(runs: dict[str, Any], arrivals: dict[UUID, datetime], strict: bool) -> dict[str, Columns]:
    """By digest."""
    past = [run.as_contender(arrivals.get(run.superseded_by)) for run in runs.values() if run.counts_in_history]
    history = ranking.records(past, strict=strict)
    columns: dict[str, Columns] = {
        digest: {"record_at": None, "beaten_figure": None, "holds_record": False, "holder_since": None}
        for digest in runs
    }
    for record in history:
        beaten = runs[record.beaten.digest].figure if record.beaten else None
        columns[record.run.digest] |= {"record_at": record.run.observed_at, "beaten_figure": beaten}
    if holder := ranking.holder([run for run in past if run.superseded_at is None], strict=strict):
        since = ranking.holding_since(holder, history[-1].run)
        columns[holder.digest] |= {"holds_record": True, "holder_since": since}
    return columns


def _changes_within(
    group: ComparisonGroup,
    runs: dict[str, Any],
    confirmations: dict[UUID, list[Confirmation]],
    arrivals: dict[UUID, datetime],
) -> Iterator[Change]:
    contenders = [run.as_contender() for run in runs.values() if not run.reasons_unranked]
    tiers = ranking.rank(contenders, strict=group.is_strict)
    ranks = {contender.digest: rank for rank, tier in enumerate(tiers, 1) for contender in tier}
    unranked = sorted(digest for digest, run in runs.items() if run.is_listed and digest not in ranks)
    positions = {digest: position for position, digest in enumerate([*ranks, *unranked], 1)}
    close = ranking.too_close_to_call(tiers)
    records = _record_columns(runs, arrivals, group.is_strict)
    terms = {f"source:{runs[digest].source_id}" for digest in positions}
    floor = group.floor
    for digest, run in runs.items():
        level = evidence.evidence_level(
            has_source=run.has_source,
            has_samples=run.has_samples,
            environment_complete=run.environment_complete,
            confirmations=[evidence.Confirmation(each.runner_key, each.device) for each in confirmations[run.id]],
        )
        if digest in ranks:
            terms |= trust_terms(level) | _terms_of_ranked(run)
        yield from compare(
            run,
            {
                "rank": ranks.get(digest),
                "position": positions.get(digest),
                "too_close_to_call": digest in close,
                "floor_share": floor.ns / run.latency_ns if floor and run.latency_ns and digest in ranks else None,
                "fits_cache": bool(floor and floor.fits_cache and digest in ranks),
                **records[digest],
                "evidence": level,
                "confirmed_at": max((each.at for each in confirmations[run.id]), default=None),
            },
        )
    leading = [runs[digest] for digest in ranks if runs[digest].may_lead]
    baseline = next((run for run in leading if run.is_baseline), None)
    yield from compare(
        group,
        {
            "listed_count": len(positions),
            "terms": as_text(terms),
            "ranked_count": len(ranks),
            "leader_id": leading[0].id if leading else None,
            "leading_figure": leading[0].figure if leading else None,
            "baseline_id": baseline.id if baseline else None,
            "baseline_figure": baseline.figure if baseline else None,
            "fastest_known_id": _fastest_known_id(group),
        },
    )


def _terms_of_ranked(run: Any) -> set[str]:
    terms = host_terms(run.machine) | maker_terms(run.maker, run.implementation_title, run.written_by_model)
    return terms | {MEMORY_TERM} if run.peak_memory_bytes else terms


def _fastest_known_id(group: ComparisonGroup) -> int | None:
    case_key, environment = group.workload.case_key, group.environment
    if not case_key or environment.gpu_count != 1 or group.is_host_clock:
        return None
    return fastest_known_id(case_key, environment.device_id)
