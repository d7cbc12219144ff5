"""What publishing would do. It is worked out beside the catalog, so that a preview never holds up a writer."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from kernelindex.lib.batches import batched
from runs.catalog import rows
from runs.catalog.repeats import split_repeats
from runs.manifests.entry import Entry, Skipped
from runs.manifests.identity import digest_of_bytes
from runs.models import Run
from runs.policy import ranking

ROWS_SHOWN = 200


def make_preview(results: Iterable[Entry | Skipped]) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Counts with the first rows; and every skipped entry."""
    skipped: list[tuple[str, str]] = []
    shown: list[tuple[Entry, Run, Run | None]] = []
    # Of the runs that share an external id, the one that would be current.
    newcomers: dict[str, Run] = {}
    seen: set[object] = set()
    readable = replaced = 0
    for batch in batched(results):
        skipped += [(result.item, result.reason) for result in batch if isinstance(result, Skipped)]
        entries = [result for result in batch if isinstance(result, Entry)]
        readable += len(entries)
        unknown, repeats = split_repeats(entries)
        # An undated file that gives a superseded figure again makes that run current again.
        revived = [entry for entry, run in repeats if entry.provenance.undated and run.superseded_by]
        fresh = [entry for entry in (*unknown, *revived) if entry.run.digest not in seen]
        seen.update(entry.run.digest for entry in fresh)
        earlier = _current_runs(fresh)
        for entry in fresh:
            run = _unsaved(entry)
            before = newcomers.get(run.external_id) or earlier.get(run.external_id)
            is_latest = before is None or before.observed_at <= run.observed_at
            replaced += bool(before and is_latest)
            if is_latest:
                newcomers[run.external_id] = run
            if len(shown) < ROWS_SHOWN:
                shown.append((entry, run, earlier.get(run.external_id) if is_latest else None))
    places = _places({run.group_id: ranking.is_strict(entry.protocol) for entry, run, _ in shown}, newcomers)
    counts = {"new": len(seen), "unchanged": readable - len(seen), "superseded": replaced, "skipped": len(skipped)}
    return counts | {"rows": [_row(*each, places) for each in shown]}, skipped


def _unsaved(entry: Entry) -> Run:
    columns = rows.run_columns(entry)
    kept = (
        "group_id",
        "external_id",
        "status",
        "observed_at",
        "latency_ns",
        "low_ns",
        "high_ns",
        "faster_than_possible",
    )
    return Run(digest=entry.run.digest, **{name: columns[name] for name in kept})


def _current_runs(entries: list[Entry]) -> dict[str, Run]:
    # An external id begins with a scope, which is the submitter's alone.
    runs = Run.objects.filter(external_id__in=[entry.run.external_id for entry in entries], superseded_by=None)
    return {run.external_id: run for run in runs.only("id", "external_id", "observed_at")}


def _places(strictness: dict[str, bool], newcomers: dict[str, Run]) -> dict[str, tuple[int, int]]:
    """By digest: the rank, and how many runs would be ranked."""
    staying = Run.objects.filter(group__in=strictness, rank__isnull=False).defer("spec", "metadata", "provenance_json")
    members = defaultdict(list)
    for run in (*(run for run in staying if run.external_id not in newcomers), *newcomers.values()):
        if run.group_id in strictness and not run.reasons_unranked:
            members[run.group_id].append(run.as_contender())
    return {
        contender.digest: (rank, len(contenders))
        for key, contenders in members.items()
        for rank, tier in enumerate(ranking.rank(contenders, strict=strictness[key]), 1)
        for contender in tier
    }


def _row(entry: Entry, run: Run, replaces: Run | None, places: dict[str, tuple[int, int]]) -> dict[str, Any]:
    rank, among = places.get(run.digest, (None, None))
    source = entry.implementation.spec.source
    return {
        "operation": entry.operation.title,
        "implementation": entry.implementation.title,
        "withSource": bool(source and source.content_digest in map(digest_of_bytes, entry.artifacts)),
        "workload": rows.workload_row(entry).label,
        "gpu": entry.environment.spec.hardware.name,
        "status": "held_for_review" if run.is_held else run.status,
        "latencyNs": run.latency_ns,
        "rank": rank,
        "among": among,
        "supersedes": str(replaces.id) if replaces else None,
    }
