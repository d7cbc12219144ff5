"""Which run supersedes which."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F, Q, Value, Window
from django.db.models.functions import Coalesce, Lag, Lead

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, compare
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.models import Run, RunEvent
from runs.models.run_queries import OF_A_PROJECT, PAST_COMMIT, RunQuerySet
from runs.policy.succession import Version, lines_of

# A source, an owner and an external id.
Name = tuple[str, str, str]
# Stands for null, which in SQL equals nothing.
_NOBODY = UUID(int=0)


_known_names = KeyedQuery(lambda: Run.objects.filter(Among("external_id")).values_list("external_id").distinct())
_links_under = KeyedQuery(
    lambda: Run.objects.filter(Among("external_id"), commit_sent_at=None).values_list(
        "external_id", "supersedes", "superseded_by"
    )
)
_names_of_commits = KeyedQuery(
    lambda: Run.objects.filter(Among("external_id"), OF_A_PROJECT).values_list("external_id").distinct()
)
_versions_under = KeyedQuery(
    lambda: (
        Run.objects.filter(Among("external_id"))
        .exclude(PAST_COMMIT)
        .defer("spec", "metadata")
        .annotate(workload_digest=F("group__workload__digest"), source_kind=F("source__kind"))
    )
)
_retractions_under = KeyedQuery(
    lambda: RunEvent.objects.filter(Among("subject__external_id"), kind="retracted").values_list("subject", "at")
)
_runs = KeyedQuery(lambda: Run.objects.filter(Among("id")).defer("spec", "metadata"))
_successors = KeyedQuery(
    lambda: Run.objects.filter(Among("id")).only("owner", "observed_at", "published_at", "provenance_json")
)


def known_names(external_ids: Iterable[str]) -> set[str]:
    """Those that a stored run has."""
    return _known_names.column(set(external_ids) - {""})


def succession_changes(external_ids: Collection[str]) -> Iterator[Change]:
    names = set(external_ids) - {""}
    # Nearly every run is alone under its name, and need not be loaded to learn that.
    rows = _links_under(names)
    uses = Counter(name for name, _, _ in rows)
    shared = {name for name, *links in rows if uses[name] > 1 or any(links)}
    for namesakes in stored_versions(shared).values():
        runs = {version.id: run for run, version in namesakes.items()}
        for line in lines_of(namesakes.values()):
            ids = [version.id for version in line]
            for older, own, newer in zip([None, *ids], ids, [*ids[1:], None], strict=False):
                yield from compare(runs[own], {"supersedes": older, "superseded_by": newer})
    if of_commits := _names_of_commits.column(names):
        yield from _commit_succession_changes(Run.objects.filter(OF_A_PROJECT, external_id__in=of_commits))


def _commit_succession_changes(runs: RunQuerySet) -> Iterator[Change]:
    """A project's case has a run for every commit, so the database finds the few whose neighbours have changed."""
    line: dict[str, Any] = {
        "partition_by": ["owner", "external_id"],
        "order_by": ["commit_sent_at", "published_at", "id"],
    }
    nobody: Any = Value(_NOBODY)
    placed = runs.annotate(
        older=Window(Lag("id", default=nobody), **line), newer=Window(Lead("id", default=nobody), **line)
    )
    misplaced = placed.exclude(older=Coalesce("supersedes", nobody), newer=Coalesce("superseded_by", nobody))
    found = {run_id: (older, newer) for run_id, older, newer in misplaced.values_list("id", "older", "newer")}
    for ids in batched(found):
        for run in _runs(ids):
            older, newer = (None if other == _NOBODY else other for other in found[run.id])
            yield from compare(run, {"supersedes": older, "superseded_by": newer})


def stated_succession_changes() -> Iterator[Change]:
    """A run that came by way of the TypeScript site supersedes what it superseded there, whatever their names."""
    known_there = Run.objects.filter(former_id__isnull=False).defer("spec", "metadata")
    stating = known_there.filter(stated_predecessor__isnull=False)
    involved = known_there.filter(
        Q(stated_predecessor__isnull=False)
        | Q(id__in=stating.values("stated_predecessor"))
        | Q(supersedes__isnull=False)
        | Q(superseded_by__isnull=False)
    )
    runs = {run.id: run for run in involved.order_by("published_at", "id") if run.provenance.is_relayed}
    older = {run.id: run.stated_predecessor for run in runs.values() if run.stated_predecessor in runs}
    # Of several that correct one run, the last to be published is its successor.
    newer = {predecessor: key for key, predecessor in older.items()}
    for key, run in runs.items():
        yield from compare(run, {"supersedes": older.get(key), "superseded_by": newer.get(key)})


def stored_versions(external_ids: Collection[str]) -> dict[Name, dict[Run, Version]]:
    """Of a project's many runs under one name, only the current one."""
    retractions = defaultdict(list)
    for run_id, moment in _retractions_under(external_ids):
        retractions[run_id].append(moment)
    found: dict[Name, dict[Run, Version]] = defaultdict(dict)
    for run in _versions_under(external_ids):
        if not run.provenance.is_relayed:
            found[name_of(run)][run] = version_of(run, run.workload_digest, run.source_kind, retractions[run.id])
    return found


def arrivals_of(successors: set[UUID]) -> dict[UUID, datetime]:
    """When each took the place of the run before it. A figure that was given again did so at that later time."""
    return {
        run.id: run.provenance.restated.at if run.provenance.restated else run.counts_from
        for batch in batched(successors)
        for run in _successors(batch)
    }


def name_of(run: Run) -> Name:
    return run.source_id, run.owner, run.external_id


def version_of(run: Run, workload: str, source_kind: str, retractions: Iterable[datetime] = ()) -> Version:
    return Version(
        id=run.id,
        workload=workload,
        device=run.device_id,
        figures=(run.figure, run.low_ns, run.high_ns, run.min_ns, run.max_ns, run.sample_count),
        observed_at=run.observed_at,
        published_at=run.published_at,
        provenance=run.provenance,
        is_handed_in=source_kind == "file",
        retractions=tuple(retractions),
    )
