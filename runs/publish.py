"""The one way into the catalog."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import cast

from django.utils import timezone

from kernelindex.lib.batches import batched, batched_with_neighbours, in_batches
from kernelindex.lib.db import bulk, statistics
from kernelindex.lib.db.changes import Change, apply
from kernelindex.lib.garbage import collecting_rarely
from kernelindex.lib.large_set import LargeSet
from runs.catalog import rows, shared_rows
from runs.catalog.derive.columns import run_changes
from runs.catalog.derive.history import add_events, groups_naming
from runs.catalog.derive.overruling import move_to_the_sites_rows
from runs.catalog.derive.standings import Ranker
from runs.catalog.derive.submitted import licence_changes
from runs.catalog.derive.succession import known_names, stated_succession_changes, succession_changes
from runs.catalog.lifecycle import append_event
from runs.catalog.repeats import Repeat, provenance_changes, resubmitted, split_repeats
from runs.catalog.supplied_files import files_to_add
from runs.catalog.transactions import writing
from runs.catalog.wording import Wording, owner_of
from runs.hooks import AFTER_PUBLISHING, AFTER_STORING, NOTE_STORES
from runs.manifests.entry import Entry
from runs.manifests.provenance import RERUN_SOURCE, Provenance
from runs.models import (
    Artifact,
    ComparisonGroup,
    Environment,
    FastestKnown,
    Implementation,
    Operation,
    OperationRevision,
    Run,
    Workload,
)
from runs.policy.succession import Version

_JOINED_TABLES = (
    Run,
    ComparisonGroup,
    Implementation,
    Workload,
    OperationRevision,
    Operation,
    Environment,
    Artifact,
    FastestKnown,
)
_BEARING_ONLY_ON_RANKS = {"supersedes", "superseded_by", "provenance_json"}


@dataclass
class Outcome:
    published: int = 0
    unchanged: int = 0
    # Older runs that have just been replaced.
    superseded: int = 0


def publish(entries: Iterable[Entry]) -> Outcome:
    """Add these runs and rank their groups: all of them or, on any error, none. A known digest adds nothing."""
    return Publication().write(entries)


class Publication:
    """Runs that arrive together, although they may be written in several transactions."""

    def __init__(self) -> None:
        self.now = timezone.now()
        self.outcome = Outcome()
        self.new_ids = LargeSet()
        self.repeated_ids = LargeSet()
        self.replaced_ids = LargeSet()
        self.touched_groups = LargeSet()
        self.ranker = Ranker()
        self.sources: set[str] = set()
        self.submitted_implementations = LargeSet()

    def write(self, entries: Iterable[Entry]) -> Outcome:
        """As `publish`. The outcome counts the earlier writes too."""
        self.ranker = Ranker()
        with writing(), collecting_rarely():
            for batch in batched_with_neighbours(entries, lambda entry: entry.workload.digest):
                self._add(batch)
            self._derive()
        self.outcome.superseded = len(self.replaced_ids)
        return self.outcome

    def _add(self, entries: list[Entry]) -> None:
        known = known_names(entry.run.external_id for entry in entries)
        fresh, repeats = split_repeats(entries, known)
        self.outcome.published += len(fresh)
        self.outcome.unchanged += len(entries) - len(fresh)

        self.sources.update(entry.source.slug for entry in entries)
        shared_rows.store_sources(entries)
        shared_rows.store_credits(entries)
        self._store_artifacts(entries)
        # Repeating another's run says nothing about it.
        own = fresh + [entry for entry, run in repeats if run.owner == owner_of(entry)]
        wording = self._store_words(own)
        self._store_runs(fresh, wording)
        statistics.refresh_if_outgrown(_JOINED_TABLES, self.outcome.published)
        shared_rows.take_over_environments(own)
        updated = self._take_repeats(repeats)
        same = [entry for entry, run in repeats if entry.run.id == run.id]
        with_events = [entry for entry in same if entry.events]
        stored = same + fresh
        self._store_events(stored)
        self._store_operation_events(own, wording)
        if notes := {entry.run.id: entry.notes for entry in stored if entry.notes}:
            for store_notes in NOTE_STORES:
                store_notes(notes)
        # A new run that is alone under its name replaces none.
        uses = Counter(entry.run.external_id for entry in fresh)
        names = [name for name, count in uses.items() if count > 1 or name in known]
        names += [entry.run.external_id for entry in with_events] + [run.external_id for run in updated]
        self._link_successors(list(succession_changes(names)))
        if any(entry.provenance.former for entry in fresh) or any(run.former_id for run in updated):
            self._link_successors(list(stated_succession_changes()))

    def _derive(self) -> None:
        for keys in batched(self.submitted_implementations):
            apply(licence_changes(keys))
        self.ranker.rank_stored(self.touched_groups)
        self.ranker.finish()
        for source in self.sources & AFTER_PUBLISHING.keys():
            AFTER_PUBLISHING[source]()
        self.touched_groups, self.submitted_implementations = LargeSet(), LargeSet()

    def _store_artifacts(self, entries: list[Entry]) -> None:
        if not (added := files_to_add(entries)):
            return
        Artifact.objects.bulk_create(
            [Artifact(digest=digest, content=content) for digest, content in added.items()],
            update_conflicts=True,
            unique_fields=["digest"],
            update_fields=["content"],
        )
        # A new file can raise the evidence level of runs that were published without it.
        self.touched_groups.update(groups_naming(added))

    def _store_words(self, entries: list[Entry]) -> Wording:
        wording = Wording(entries)
        self._touch_beyond_ranks(shared_rows.store_wording(wording))
        # First, since it finds the pages that it empties through their runs.
        if wording.overruled:
            self.ranker.index.reads_everything = True
            self.ranker.store_totals()
            move_to_the_sites_rows(wording.overruled)
        # A workload that has another primitive now may hold its runs for review, or release them.
        if reworded := [row.key for row in wording.reworded if isinstance(row, Workload)]:
            for batch in in_batches(Run.objects.filter(group__workload__in=reworded).select_related("source")):
                apply(run_changes(batch))
        implementations = (wording.of(entry).implementation for entry in entries)
        self.submitted_implementations.update(row.key for row in implementations if row.owner)
        return wording

    def _store_runs(self, entries: list[Entry], wording: Wording) -> None:
        environments = shared_rows.store_methods(entries)
        groups = shared_rows.new_groups(entries, wording, environments)
        runs = self._new_runs(entries, wording, environments)
        new_keys = {group.key for group in groups}
        founding = [run for run in runs if run.group_id in new_keys]
        joining = [run for run in runs if run.group_id not in new_keys]
        implementations = {row.key: row for row in (wording.of(entry).implementation for entry in entries)}
        self.ranker.rank_and_store(groups, founding, implementations)
        bulk.insert(Run, joining)
        self.ranker.additions.note_stored(runs)
        self.touched_groups.update(run.group_id for run in joining)
        # These were ranked on less than is known by the end of the write.
        self.touched_groups.update(
            run.group_id for run in founding if wording.overruled or run.source_id == RERUN_SOURCE
        )
        for take_note in AFTER_STORING:
            take_note(runs)
        self.new_ids.update(run.id.hex for run in runs)

    def _new_runs(self, entries: list[Entry], wording: Wording, environments: Mapping[str, Environment]) -> list[Run]:
        own_words = [_own_words(entry, environments[entry.environment.digest]) for entry in entries]
        ids = shared_rows.store_environment_words(set(filter(None, own_words)))
        runs = []
        for entry, words in zip(entries, own_words, strict=True):
            shown = wording.of(entry)
            columns = {
                **rows.stored_text(entry.run),
                **rows.run_columns(entry, shown.workload),
                "id": entry.run.id,
                "operation_id": shown.operation.slug,
                "implementation_id": shown.implementation.key,
                "source_id": entry.source.slug,
                "published_at": entry.published_at or self.now,
                "environment_words_id": ids[words] if words else None,
            }
            runs.append(bulk.new_row(Run, columns))
        return runs

    def _take_repeats(self, repeats: list[Repeat]) -> list[Run]:
        """Returns the runs whose provenance they change."""
        self.repeated_ids.update(run.id.hex for _, run in repeats if run.supersedes or run.superseded_by)
        updated = self._apply(provenance_changes(repeats, self._is_given, self.now))
        if again := resubmitted(repeats):
            licence = again[0][0].provenance.licence
            self.ranker.store_totals()
            append_event(Run, [run.id for _, run in again], "restored", f"Submitted again, under {licence}.")
        return updated

    def _is_given(self, version: Version) -> bool:
        return version.id.hex in self.new_ids or version.id.hex in self.repeated_ids

    def _store_events(self, entries: list[Entry]) -> None:
        events = [(entry.run.id, event) for entry in entries for event in entry.events]
        self._touch_beyond_ranks(add_events(Run, events))

    def _store_operation_events(self, entries: list[Entry], wording: Wording) -> None:
        events = {
            (wording.of(entry).operation.slug, event): None for entry in entries for event in entry.operation_events
        }
        add_events(Operation, list(events))

    def _link_successors(self, changes: list[Change]) -> None:
        for change in changes:
            run, successor = cast(Run, change.row), change.columns.get("superseded_by")
            if not successor or run.superseded_by:
                continue
            # An old result that arrives after its successor was never current, so nothing has replaced it.
            arrived_late = run.id.hex in self.new_ids and successor.hex not in self.new_ids
            if not arrived_late:
                self.replaced_ids.update([run.id.hex])
        self._apply(changes)

    def _apply(self, changes: Iterable[Change]) -> list[Run]:
        applied = apply(changes)
        self.touched_groups.update(cast(Run, change.row).group_id for change in applied if _may_move_ranks(change))
        if any(change.columns.keys() - _BEARING_ONLY_ON_RANKS for change in applied):
            self.ranker.index.reads_everything = True
        return [cast(Run, change.row) for change in applied]

    def _touch_beyond_ranks(self, groups: set[str]) -> None:
        """For groups in which the index may have to show more than new ranks."""
        self.touched_groups.update(groups)
        if groups:
            self.ranker.index.reads_everything = True


def _own_words(entry: Entry, stored: Environment) -> str | None:
    """Its environment's metadata, unless that is the stored one's."""
    metadata = entry.environment.metadata.text
    return None if metadata == stored.metadata else metadata


def _may_move_ranks(change: Change) -> bool:
    """Each new commit upstream is noted in every run's provenance, of which ranking reads only `restated`."""
    if change.columns.keys() != {"provenance_json"}:
        return True
    new = Provenance.model_validate_json(change.columns["provenance_json"])
    return new.restated != cast(Run, change.row).provenance.restated
