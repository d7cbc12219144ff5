"""Rank, record and evidence level of every run in a comparison group."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any

from django.db.models import Exists, F, OuterRef

from kernelindex.lib.batches import batched
from runs.catalog.derive.changes import Change, apply, compare
from runs.catalog.derive.index import update_index
from runs.models import Artifact, ComparisonGroup, Confirmation, Run
from runs.policy import evidence, ranking
from runs.search.facets import as_text, trust_terms


def rank_groups(keys: Iterable[str]) -> None:
    """Bring these groups, and what the index says of their operations, up to date inside a catalog write."""
    operations: set[str] = set()
    for batch in batched(keys):
        apply(standing_changes(batch))
        operations.update(ComparisonGroup.objects.filter(key__in=batch).values_list("operation", flat=True))
    update_index(operations)


def standing_changes(keys: Collection[str]) -> Iterator[Change]:
    runs = (
        Run.objects.filter(group_id__in=keys)
        .defer("spec", "metadata", "provenance_json")
        .with_source_held()
        .annotate(
            is_baseline=F("implementation__is_baseline"),
            samples_held=Exists(Artifact.objects.available().filter(digest=OuterRef("samples_file_id"))),
            environment_complete=F("group__environment__is_complete"),
        )
    )
    confirmations = defaultdict(list)
    for fact in Confirmation.objects.filter(run__group_id__in=keys, rerun__is_retracted=False):
        confirmations[fact.run_id].append(fact)
    members: dict[str, dict[str, Any]] = defaultdict(dict)
    for run in runs:
        run.confirmed_by = confirmations.get(run.id, ())  # type: ignore[attr-defined]
        members[run.group_id][run.digest] = run
    for group in ComparisonGroup.objects.filter(key__in=keys):
        yield from _changes_within(group, members[group.key])


def _changes_within(group: ComparisonGroup, runs: dict[str, Any]) -> Iterator[Change]:
    contenders = [run.as_contender() for run in runs.values() if not run.reasons_unranked]
    tiers = ranking.rank(contenders, strict=group.is_strict)
    ranks = {contender.digest: rank for rank, tier in enumerate(tiers, 1) for contender in tier}
    unranked = sorted(digest for digest, run in runs.items() if run.is_listed and digest not in ranks)
    positions = {digest: position for position, digest in enumerate([*ranks, *unranked], 1)}
    close = ranking.too_close_to_call(tiers)
    leaders = ranking.records(contenders, strict=group.is_strict)
    records = {record.digest: record.observed_at for record in leaders}
    beaten = {later.digest: earlier.latency for earlier, later in pairwise(leaders)}
    terms = {f"source:{runs[digest].source_id}" for digest in positions}
    for digest, run in runs.items():
        level = evidence.evidence_level(
            source_held=run.source_held,
            samples_held=run.samples_held,
            environment_complete=run.environment_complete,
            confirmations=[evidence.Confirmation(fact.runner_key, fact.device) for fact in run.confirmed_by],
        )
        if digest in ranks:
            terms |= trust_terms(level)
        yield from compare(
            run,
            {
                "rank": ranks.get(digest),
                "position": positions.get(digest),
                "too_close_to_call": digest in close,
                "record_at": records.get(digest),
                "beaten_ns": beaten.get(digest),
                "holds_record": digest in records and digest == leaders[-1].digest,
                "evidence": level,
                "confirmed_at": max((fact.at for fact in run.confirmed_by), default=None),
            },
        )
    ranked = [runs[digest] for digest in ranks]
    baseline = next((run for run in ranked if run.is_baseline), None)
    yield from compare(
        group,
        {
            "listed_count": len(positions),
            "terms": as_text(terms),
            "ranked_count": len(ranked),
            "leader_id": ranked[0].id if ranked else None,
            "baseline_id": baseline.id if baseline else None,
            "baseline_ns": baseline.latency_ns if baseline else None,
        },
    )
