"""Publishing one reading, and marking the runs that it no longer lists."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from kernelindex.lib.batches import batched
from kernelindex.lib.large_set import LargeSet
from runs.catalog.lifecycle import append_event
from runs.catalog.transactions import writing
from runs.manifests.entry import Entry, Skipped
from runs.models import CatalogState, Run
from runs.publish import Outcome, publish
from sources.imports.options import ImportOptions
from sources.kit.reader import Progress, Reading, no_progress

_SAMPLED_SOURCE = "kernelbench"


@dataclass
class ImportReport:
    revision: str
    outcome: Outcome = field(default_factory=Outcome)
    skipped: list[Skipped] = field(default_factory=list)
    vanished: int = 0
    # New runs that are not ranked until someone has looked at them.
    held_runs: int = 0
    # Why an administrator should see this before it is published.
    doubt: str = ""

    def summary(self) -> str:
        outcome = self.outcome
        return (
            f"{outcome.published:,} published, {outcome.unchanged:,} unchanged, "
            f"{outcome.superseded:,} superseded, {len(self.skipped):,} skipped"
        )


def publish_reading(
    options: ImportOptions,
    reading: Reading,
    *,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> ImportReport:
    report, seen = ImportReport(reading.revision), _Seen(options.is_from_upstream or reading.is_whole)

    def entries() -> Iterator[Entry]:
        for done, result in enumerate(reading.results, 1):
            progress("Publishing", done, reading.total)
            seen.add(result)
            if isinstance(result, Skipped):
                report.skipped.append(result)
            else:
                yield result

    with writing():
        current = Run.objects.listed().filter(source=options.source, owner="")
        known = current.filter(is_vanished=False).count()
        held_before = Run.objects.held_for_review().count()
        report.outcome = outcome = publish(entries())
        report.held_runs = max(0, Run.objects.held_for_review().count() - held_before)
        # A skipped entry without an external id could be any of the missing runs.
        if seen.is_whole and not seen.has_unnamed:
            report.vanished = _mark_vanished(current, seen, options, reading.revision)
        if outcome.published and _SAMPLED_SOURCE in seen.sources:
            # With all of the starter catalog's runs and some new ones, the catalog is no longer just a sample.
            CatalogState.objects.filter(sample_size__lte=outcome.unchanged + outcome.superseded).update(sample_size=0)
        report.doubt = _doubt(report, known)
        transaction.set_rollback(dry_run)
    return report


@dataclass
class _Seen:
    is_whole: bool
    external_ids: LargeSet = field(default_factory=LargeSet)
    sources: set[str] = field(default_factory=set)
    as_of: datetime | None = None
    has_unnamed: bool = False

    def add(self, result: Entry | Skipped) -> None:
        if self.is_whole:
            self.external_ids.update([result.external_id if isinstance(result, Skipped) else result.run.external_id])
        if isinstance(result, Entry):
            self.sources.add(result.source.slug)
            if commit := result.provenance.imported:
                self.as_of = commit.at
        elif result.is_unnamed:
            self.has_unnamed = True

    def is_later_than(self, run: Run) -> bool:
        commit = run.provenance.imported
        return bool(self.as_of and commit and commit.at < self.as_of)


def _mark_vanished(current: QuerySet[Run], seen: _Seen, options: ImportOptions, revision: str) -> int:
    missing, back = [], []
    for key, external_id, is_vanished in current.values_list("id", "external_id", "is_vanished").iterator():
        is_there = external_id in seen.external_ids
        if is_vanished and is_there:
            back.append(key)
        elif external_id and not is_vanished and not is_there:
            missing.append(key)
    gone = [
        run.id
        for keys in batched(missing)
        for run in Run.objects.filter(id__in=keys).only("provenance_json")
        # An old commit lacks the newer runs without their having vanished.
        if not run.provenance.is_local and (options.is_from_upstream or seen.is_later_than(run))
    ]
    place = f"The source, at revision {revision[:12]}," if revision else "The source"
    if options.is_from_upstream:
        append_event(Run, back, "reappeared", f"{place} lists this result again.")
    return len(append_event(Run, gone, "vanished", f"{place} no longer lists this result."))


def _doubt(report: ImportReport, known: int) -> str:
    outcome = report.outcome
    if not outcome.published + outcome.unchanged:
        return "The upstream holds no result that can be read."
    # A first import can supersede its own runs, where two files give one result.
    if known and outcome.superseded + report.vanished > known / 2:
        return f"Of {known:,} published figures, {outcome.superseded:,} have changed and {report.vanished:,} are gone."
    return ""
