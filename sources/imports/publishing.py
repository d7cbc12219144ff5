"""Publishing one reading, and marking the runs that it no longer lists."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice

from django.db import transaction
from django.db.models import QuerySet

from kernelindex.lib.batches import BATCH_SIZE, batched
from kernelindex.lib.db import bulk
from kernelindex.lib.large_set import LargeSet
from kernelindex.lib.read_ahead import ReadAhead
from runs.catalog.lifecycle import append_event
from runs.catalog.transactions import writing
from runs.catalog.workload_columns import workload_columns
from runs.manifests.entry import Entry, Skipped
from runs.models import CatalogState, Run, Workload
from runs.publish import Outcome, Publication
from runs.vocabulary.mappings import stated
from sources.imports.options import ImportOptions
from sources.kit.reader import Progress, Reading, no_progress
from sources.models import Upstream
from sources.readers.kernelbench.own_files.eval_reader import SOURCE as EVALUATIONS
from sources.upstream_names import source_of, upstream_of

# PostgreSQL stores about this many values in the time that one result takes to prepare.
_VALUES_PER_RESULT = 80


@dataclass
class ImportReport:
    revision: str
    outcome: Outcome = field(default_factory=Outcome)
    skipped: list[Skipped] = field(default_factory=list)
    # How many results were not asked for, by the reason.
    left_out: Mapping[str, int] = field(default_factory=dict)
    notices: Sequence[str] = ()
    vanished: int = 0
    # New runs that are not ranked until someone has looked at them.
    held_runs: int = 0
    # Why an administrator should see this before it is published.
    doubt: str = ""
    # The external ids of an evaluation's results, by which its page is found.
    evaluated: set[str] = field(default_factory=set)

    def summary(self) -> str:
        outcome = self.outcome
        left_out = f", {sum(self.left_out.values()):,} left out" if self.left_out else ""
        return (
            f"{outcome.published:,} published, {outcome.unchanged:,} unchanged, "
            f"{outcome.superseded:,} superseded, {len(self.skipped):,} skipped{left_out}"
        )


def publish_reading(
    options: ImportOptions,
    reading: Reading,
    *,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> ImportReport:
    with closing(Publishing(options, reading, progress)) as publishing:
        return publishing.finish(dry_run=dry_run)


class Publishing:
    """One transaction publishes the whole reading, unless pieces of it are published before."""

    def __init__(self, options: ImportOptions, reading: Reading, progress: Progress = no_progress) -> None:
        self._options, self._reading = options, reading
        self._publication = Publication()
        self.report = ImportReport(reading.revision, self._publication.outcome)
        self._seen = _Seen(options.source, options.is_from_upstream or reading.is_whole, reading.covers)
        self._results = ReadAhead(reading.results, BATCH_SIZE)
        self._entries = self._sift(progress)
        # By the workload's digest, the key of the case that `--set primitive` makes of it.
        self._stated_cases: dict[str, str] = {}

    def next_piece(self, size: int) -> Iterable[Entry]:
        """Empty once fewer than `size` are left, which `finish` publishes.

        Each piece indexes its operations anew. So pieces grow to a quarter of what is published, or a large import
        would take a time that grows with the square of its size.
        """
        piece = list(islice(self._entries, size))
        if len(piece) == size:
            return chain(piece, islice(self._entries, max(0, self.report.outcome.published // 4 - size)))
        self._entries = iter(piece)
        return []

    def publish(self, entries: Iterable[Entry]) -> None:
        with writing(), bulk.meanwhile(self._read_ahead if self._reading.may_read_ahead else None):
            held_before = Run.objects.held_for_review().count()
            self._publication.write(entries)
            self.report.held_runs += max(0, Run.objects.held_for_review().count() - held_before)

    def finish(self, *, dry_run: bool = False) -> ImportReport:
        report, seen, options = self.report, self._seen, self._options
        with writing():
            self.publish(self._entries)
            # Only now, since a reader that streams counts as it goes.
            report.left_out = {reason: count for reason, count in self._reading.left_out.items() if count}
            report.notices = [*self._reading.notices, *_ignored_statements(self._stated_cases)]
            if not seen.sources:
                seen.add_source(source_of(options.source))
            # A skipped entry without an external id could be any of the missing runs.
            if seen.is_whole and not seen.has_unnamed:
                report.vanished = _mark_vanished(seen, options, self._reading, self._publication.now)
            report.doubt = _doubt(report, seen.known)
            self._end_samples()
            transaction.set_rollback(dry_run)
        return report

    def close(self) -> None:
        """After an error, the reader may still have a process at work."""
        if isinstance(self._reading.results, Generator):
            self._reading.results.close()

    def _read_ahead(self, values: int) -> None:
        for result in self._results.prepare(values // _VALUES_PER_RESULT):
            if isinstance(result, Entry):
                workload_columns(result.workload, result.operation)

    def _sift(self, progress: Progress) -> Iterator[Entry]:
        for done, result in enumerate(self._results, 1):
            progress("Publishing", done, self._reading.total)
            self._seen.add(result)
            if isinstance(result, Skipped):
                self.report.skipped.append(result)
                continue
            if self._options.source == EVALUATIONS.slug:
                self.report.evaluated.add(result.run.external_id)
            if "primitive" in self._options.settings and (case := stated.case_of(result.workload, result.operation)):
                self._stated_cases[result.workload.digest] = case.key
            yield result

    def _end_samples(self) -> None:
        """A source is complete after the import that its schedule asks for, or one with all its runs and more."""
        outcome, options, samples = self.report.outcome, self._options, self._seen.samples
        if samples and outcome.published and outcome.unchanged + outcome.superseded >= sum(samples.values()):
            complete = Upstream.objects.filter(slug__in=samples)
        elif options.is_from_upstream and outcome.published + outcome.unchanged:
            complete = Upstream.objects.filter(slug=options.source, settings=options.settings)
        else:
            return
        if complete.filter(is_incomplete=True).update(is_incomplete=False):
            CatalogState.objects.update(sample_size=0)


@dataclass
class _Seen:
    reader: str
    is_whole: bool
    covers: Callable[[str], bool]
    external_ids: LargeSet = field(default_factory=LargeSet)
    sources: set[str] = field(default_factory=set)
    # Those that had runs before, if the reading is whole. Nothing can have vanished from the others.
    may_lose_runs: set[str] = field(default_factory=set)
    as_of: datetime | None = None
    has_unnamed: bool = False
    # How many of the runs that it covers were published before it.
    known: int = 0
    # How many runs each incomplete upstream had. A change in so few raises no doubt.
    samples: dict[str, int] = field(default_factory=dict)

    def add(self, result: Entry | Skipped) -> None:
        if isinstance(result, Skipped):
            self.external_ids.update([result.external_id])
            self.has_unnamed |= result.is_unnamed
            return
        self.add_source(result.source.slug)
        if result.source.slug in self.may_lose_runs:
            self.external_ids.update([result.run.external_id])
        if commit := result.provenance.imported:
            self.as_of = commit.at

    def add_source(self, source: str) -> None:
        """Call it before the source's first entry is published."""
        if source in self.sources:
            return
        self.sources.add(source)
        if self.is_whole and self.current_runs([source]).exists():
            self.may_lose_runs.add(source)
        upstream = upstream_of(source)
        if upstream and Upstream.objects.filter(slug=upstream, is_incomplete=True).exists():
            self.samples[upstream] = Run.objects.listed().filter(source=source).count()
        elif self.is_whole:
            runs = self.current_runs([source]).filter(is_vanished=False)
            self.known += sum(map(self.covers, runs.values_list("external_id", flat=True).iterator()))

    def current_runs(self, sources: Iterable[str]) -> QuerySet[Run]:
        """Where a source has a reader of its own, only that reader knows what the source still lists."""
        spoken_for = [source for source in sources if upstream_of(source) in (None, self.reader)]
        return Run.objects.listed().filter(source__in=spoken_for, owner="")

    def is_later_than(self, run: Run) -> bool:
        commit = run.provenance.imported
        return bool(self.as_of and commit and commit.at < self.as_of)


def _mark_vanished(seen: _Seen, options: ImportOptions, reading: Reading, published_at: datetime) -> int:
    # What this reading has just published, it lists.
    current = seen.current_runs(seen.may_lose_runs).exclude(published_at=published_at)
    missing, back = [], []
    for key, external_id, is_vanished in current.values_list("id", "external_id", "is_vanished").iterator():
        is_there = external_id in seen.external_ids
        if is_vanished and is_there:
            back.append(key)
        elif external_id and not is_vanished and not is_there and seen.covers(external_id):
            missing.append(key)
    gone = [
        run.id
        for keys in batched(missing)
        for run in Run.objects.filter(id__in=keys).only("external_id", "provenance_json")
        if not reading.passes_over(run.external_id, run.provenance)
        # An old commit lacks the newer runs without their having vanished.
        if not run.provenance.is_local and (options.is_from_upstream or seen.is_later_than(run))
    ]
    place = f"The source, at revision {reading.revision[:12]}," if reading.revision else "The source"
    if options.is_from_upstream:
        append_event(Run, back, "reappeared", f"{place} lists this result again.")
    return len(append_event(Run, gone, "vanished", f"{place} no longer lists this result."))


def _ignored_statements(cases: Mapping[str, str]) -> list[str]:
    ignored = sum(
        case_key != cases[digest]
        for digests in batched(cases)
        for digest, case_key in Workload.objects.filter(key__in=digests).values_list("key", "case_key")
    )
    sentence = f"Workloads that keep their description, since a source maps them or other runs share them: {ignored:,}."
    return [f"--set primitive: {sentence}"] if ignored else []


def _doubt(report: ImportReport, known: int) -> str:
    outcome = report.outcome
    if not outcome.published + outcome.unchanged:
        return "The upstream holds no result that can be read."
    # A first import can supersede its own runs, where two files give one result.
    if known and outcome.superseded + report.vanished > known / 2:
        return f"Of {known:,} published figures, {outcome.superseded:,} have changed and {report.vanished:,} are gone."
    return ""
