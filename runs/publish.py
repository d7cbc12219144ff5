"""The one way into the catalog."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

from django.utils import timezone

from kernelindex.lib.batches import batched
from kernelindex.lib.db import bulk
from kernelindex.lib.large_set import LargeSet
from runs.catalog import rows
from runs.catalog.derive.changes import Change, apply
from runs.catalog.derive.history import add_events, groups_naming
from runs.catalog.derive.standings import rank_groups
from runs.catalog.derive.succession import succession_changes
from runs.catalog.repeats import provenance_changes, split_repeats
from runs.catalog.shared_rows import complete_projects, store_credits, store_shared_manifests, store_sources
from runs.hooks import AFTER_PUBLISHING
from runs.manifests.entry import Entry
from runs.manifests.identity import digest_of_bytes
from runs.models import (
    Artifact,
    Environment,
    Operation,
    OperationRevision,
    Run,
)
from runs.transactions import writing


@dataclass
class Outcome:
    published: int = 0
    unchanged: int = 0
    # Older runs that have just been replaced.
    superseded: int = 0


def publish(entries: Iterable[Entry]) -> Outcome:
    """Add these runs and rank their groups: all of them or, on any error, none. A known digest adds nothing."""
    with writing():
        publication = _Publication()
        for batch in batched(entries):
            publication.add(batch)
        return publication.finish()


class _Publication:
    def __init__(self) -> None:
        self.now = timezone.now()
        self.outcome = Outcome()
        self.new_ids = LargeSet()
        self.replaced_ids = LargeSet()
        self.touched_groups = LargeSet()
        self.sources: set[str] = set()

    def add(self, entries: list[Entry]) -> None:
        fresh, repeats = split_repeats(entries)
        self.outcome.published += len(fresh)
        self.outcome.unchanged += len(entries) - len(fresh)

        self.sources.update(entry.source.slug for entry in entries)
        store_sources(entries)
        store_credits(entries)
        self._store_artifacts(entries)
        self._store_runs(fresh)
        self.touched_groups.update(complete_projects(entries))
        updated = self._apply(provenance_changes(repeats, self.now))
        self._store_events([entry for entry, run in repeats if entry.run.id == run.id] + fresh)
        self._link_successors([entry.run.external_id for entry in fresh] + [run.external_id for run in updated])

    def finish(self) -> Outcome:
        rank_groups(self.touched_groups)
        for source in self.sources & AFTER_PUBLISHING.keys():
            AFTER_PUBLISHING[source]()
        self.outcome.superseded = len(self.replaced_ids)
        return self.outcome

    def _store_artifacts(self, entries: list[Entry]) -> None:
        contents = {digest_of_bytes(content): content for content in {c for entry in entries for c in entry.artifacts}}
        held = Artifact.objects.filter(digest__in=contents, content__isnull=False).values_list("digest", flat=True)
        added = contents.keys() - set(held)
        Artifact.objects.bulk_create(
            [Artifact(digest, contents[digest]) for digest in added],
            update_conflicts=True,
            unique_fields=["digest"],
            update_fields=["content"],
        )
        # Holding a file can raise the evidence level of runs that were published without it.
        self.touched_groups.update(groups_naming(added))

    def _store_runs(self, entries: list[Entry]) -> None:
        operation_of = store_shared_manifests(entries)
        environments = Environment.objects.filter(digest__in={entry.environment.digest for entry in entries})
        shared_metadata = dict(environments.values_list("digest", "metadata"))
        distinct = {id(entry.environment): entry.environment for entry in entries}
        runs, texts = [], {key: rows.metadata_text(environment) for key, environment in distinct.items()}
        for entry in entries:
            own_metadata = texts[id(entry.environment)]
            runs.append(
                Run(
                    **rows.stored_text(entry.run),
                    **rows.run_columns(entry),
                    id=entry.run.id,
                    operation_id=operation_of[entry.operation.digest],
                    source_id=entry.source.slug,
                    published_at=entry.published_at or self.now,
                    environment_metadata=""
                    if own_metadata == shared_metadata[entry.environment.digest]
                    else own_metadata,
                )
            )
        bulk.insert(Run, runs)
        self.new_ids.update(run.id.hex for run in runs)
        self.touched_groups.update(run.group_id for run in runs)

    def _store_events(self, entries: list[Entry]) -> None:
        events = [(entry.run.id, event) for entry in entries for event in entry.events]
        self.touched_groups.update(add_events(Run, events))
        warned = {entry.operation.digest: entry.operation_events for entry in entries if entry.operation_events}
        slugs = OperationRevision.objects.filter(digest__in=warned).values_list("digest", "operation_id")
        add_events(Operation, [(slug, event) for digest, slug in slugs for event in warned[digest]])

    def _link_successors(self, external_ids: list[str]) -> None:
        changes = list(succession_changes(external_ids))
        for change in changes:
            run, successor = cast(Run, change.row), change.derived.get("superseded_by")
            # An old result that arrives after its successor has replaced nothing.
            if (
                successor
                and not run.superseded_by
                and (successor.hex in self.new_ids or run.id.hex not in self.new_ids)
            ):
                self.replaced_ids.update([run.id.hex])
        self._apply(changes)

    def _apply(self, changes: Iterable[Change]) -> list[Run]:
        runs = [cast(Run, change.row) for change in apply(changes)]
        self.touched_groups.update(run.group_id for run in runs)
        return runs
