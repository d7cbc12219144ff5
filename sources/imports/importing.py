"""Carrying out an import, for a command or as a task. Both go through `_read_and_publish`."""

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, replace

from django.conf import settings as site_settings
from django.db import transaction
from django.urls import reverse

from accounts.mail import mail_administrators
from background.kinds import GiveUp, TryAgain
from kernelindex.lib.text import printable
from kernelindex.lib.web.links import admin_url_of
from runs.catalog.transactions import writing
from runs.models import Run
from sources.imports import history
from sources.imports.first_imports import lacks_runs
from sources.imports.options import ImportOptions, resolve_options
from sources.imports.progress import saving_progress
from sources.imports.publishing import ImportReport, Publishing, publish_reading
from sources.kit.git import is_url
from sources.kit.reader import NothingThere, Progress, ReadError, Reading, Unreachable, no_progress
from sources.models import Import, Upstream
from sources.registry import READERS
from sources.upstream_names import source_of

State = Import.State
# An import's error is public, and an unexpected one could say anything.
_UNEXPECTED = "an unexpected error; the administrators have its text"
PIECE_SIZE = 2000


def import_source(
    name: str,
    location: str | None = None,
    *,
    ref: str | None = None,
    settings: Mapping[str, str] | None = None,
    attachments: Mapping[str, bytes] | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> ImportReport:
    """For a command. Raises ReadError, and leaves the catalog as it was, if the source cannot be read."""
    options = replace(resolve_options(name, location, ref, settings), attachments=attachments or {})
    if dry_run:
        return publish_reading(options, options.read(progress), dry_run=True, progress=progress)
    with history.import_lock(options.source):
        row = Import.objects.create(
            source=options.source,
            origin=Import.Origin.COMMAND,
            state=State.RUNNING,
            is_from_upstream=options.is_from_upstream,
        )
        history.begin(row, options)
        try:
            return _read_and_publish(row, options, progress)
        except ReadError as error:
            history.finish(row, State.FAILED, error=options.public_text(str(error)))
            raise


def run_import(import_id: int) -> None:
    """The task. After an error the import waits, for another attempt or for `fail_import`."""
    with history.import_lock(Import.objects.values_list("source", flat=True).get(id=import_id)):
        row = Import.objects.unfinished().filter(id=import_id).first()
        if row is None:
            return
        options = resolve_options(row.source)
        # An approval is for the revision that was shown. A folder has none to go back to, and is read as it is.
        if row.is_approved and row.revision and is_url(options.location):
            options = replace(options, ref=row.revision)
        history.begin(row, options)
        try:
            if site_settings.OFFLINE and is_url(options.location):
                raise ReadError("this site runs offline, so it contacts no upstream")
            if revision := _unchanged_revision(row, options):
                history.finish(row, State.UNCHANGED, revision=revision)
            else:
                _read_and_publish(row, options)
        except ReadError as error:
            history.update(row, state=State.WAITING, progress="", error=options.public_text(str(error)))
            failure = TryAgain if isinstance(error, Unreachable) else GiveUp
            raise failure(row.error) from None
        except Exception:
            history.update(row, state=State.WAITING, progress="", error=_UNEXPECTED)
            raise


def fail_import(cause: str, import_id: int) -> None:
    if row := Import.objects.unfinished().filter(id=import_id).first():
        history.finish(row, State.FAILED, error=_UNEXPECTED if cause.startswith("unexpected") else printable(cause))
        if not row.is_dry_run:
            kept = "The runs that it had published stay." if row.done else "Nothing was published."
            _mail(row, "failed", f"{kept} Attempts: {row.attempts}. The last one said:\n\n{cause}")


def _read_and_publish(row: Import, options: ImportOptions, progress: Progress = no_progress) -> ImportReport:
    try:
        reading = options.read(
            saving_progress(lambda text: history.update(row, progress=options.public_text(text)), also=progress)
        )
    except NothingThere as nothing:
        if row.is_command:
            raise
        reading = Reading(results=[], total=0, revision=nothing.revision)
    history.update(row, progress=f"Publishing {reading.total:,} results")
    with closing(Publishing(options, reading, progress)) as publishing:
        if not (row.is_command or row.is_dry_run) and lacks_runs(row.source):
            _publish_in_pieces(row, publishing, reading.total)
        return _finish(row, options, publishing)


def _finish(row: Import, options: ImportOptions, publishing: Publishing) -> ImportReport:
    # One transaction, so that the row and the catalog always agree.
    with writing():
        with transaction.atomic():
            report = publishing.finish(dry_run=row.is_dry_run)
            needs_approval = _needs_approval(row, report.doubt)
            transaction.set_rollback(needs_approval)
        if needs_approval:
            _ask_for_approval(row, report.doubt)
        elif report.held_runs and not (row.is_command or row.is_dry_run):
            queue = f"{site_settings.SITE_URL}{reverse('admin:runs_run_changelist')}?review=held"
            _mail(row, "brought impossible figures", f"Runs held for review: {report.held_runs:,}. See {queue}")
        history.finish_with_report(row, State.AWAITING_APPROVAL if needs_approval else State.SUCCEEDED, options, report)
    return report


def _publish_in_pieces(row: Import, publishing: Publishing, total: int) -> None:
    """A first import endangers no published figure. In pieces it shows its progress, and lets others write."""
    report = publishing.report
    while piece := publishing.next_piece(PIECE_SIZE):
        with writing():
            publishing.publish(piece)
            Upstream.objects.filter(slug=row.source).update(is_incomplete=True)
            history.update(row, **asdict(report.outcome), skipped_count=len(report.skipped), total=total)
            history.update(row, progress=f"Publishing: {row.done:,} of {total:,}")
        _let_others_write()


def _let_others_write() -> None:
    """Long enough for a writer that is waiting for SQLite to ask again."""
    time.sleep(0.15)


def _needs_approval(row: Import, doubt: str) -> bool:
    """A command never does, since someone is watching. An approval covers only the doubt that was shown."""
    if not doubt or row.is_command or row.is_dry_run:
        return False
    return not (row.is_approved and doubt == row.hold_reason)


def _ask_for_approval(row: Import, doubt: str) -> None:
    history.update(row, is_approved=False)
    if not Import.objects.filter(source=row.source, state=State.AWAITING_APPROVAL, hold_reason=doubt).exists():
        _mail(row, "awaits your approval", f"{doubt} Nothing is published until you approve.")


def _unchanged_revision(row: Import, options: ImportOptions) -> str | None:
    """For a scheduled import: upstream's newest revision, if the last import read it in the same way."""
    current_revision = READERS[row.source].current_revision
    if row.origin != Import.Origin.SCHEDULE or row.is_approved or not current_revision:
        return None
    if _shows_borrowed_words(source_of(row.source)):
        return None
    read = [State.SUCCEEDED, State.AWAITING_APPROVAL, State.REJECTED]
    earlier = Import.objects.filter(source=row.source, state__in=read, is_from_upstream=True, is_dry_run=False)
    last = earlier.defer("skipped").order_by("-id").first()
    if last is None or (last.location, last.settings, last.read_by) != (row.location, row.settings, row.read_by):
        return None
    return last.revision if current_revision(options.location) == last.revision else None


def _shows_borrowed_words(source: str) -> bool:
    """Only reading the source again brings back the titles that a submitter's had displaced."""
    runs = Run.objects.listed().filter(source=source, is_vanished=False)
    paths = ("implementation", "group__workload", "group__workload__revision")
    return any(runs.filter(**{f"{path}__is_borrowed": True}).exists() for path in paths)


def _mail(row: Import, what: str, text: str) -> None:
    mail_administrators(f"The import of {row.source} {what}", f"{text}\n\n{admin_url_of(row)}\n")
