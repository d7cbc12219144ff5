"""One import that nobody watches: it checks cheaply first, holds back what looks wrong, and tells of faults."""

from dataclasses import replace

from django.conf import settings
from django.db import transaction

from accounts.alerts import mail_administrators
from background.kinds import GiveUp, TryAgain
from runs.transactions import writing
from sources.imports import history
from sources.imports.options import Order, make_order, printable
from sources.imports.publishing import ImportReport, publish_reading
from sources.models import Import
from sources.readers.base import NothingThere, ReadError, Reading, Unreachable
from sources.readers.git import is_url
from sources.registry import READERS

State = Import.State
# Its own text could hold anything, and an import's error is public.
_UNFORESEEN = "an unexpected error; the administrators have its text"


def run_import(import_id: int) -> None:
    source = Import.objects.values_list("source", flat=True).get(id=import_id)
    with history.sole_import(source):
        record = Import.objects.unfinished().filter(id=import_id).first()
        if record is None:
            return
        order = make_order(source)
        # A folder's files may differ from its commit, so it is read as it is.
        if record.is_approved and record.revision and is_url(order.location):
            order = replace(order, ref=record.revision)
        history.begin(record, order)
        try:
            _carry_out(record, order)
        except ReadError as error:
            cause = order.public_text(str(error))
            history.update(record, state=State.WAITING, progress="", error=cause)
            raise (TryAgain if isinstance(error, Unreachable) else GiveUp)(cause) from None
        except Exception:
            history.update(record, state=State.WAITING, progress="", error=_UNFORESEEN)
            raise


def fail_import(cause: str, import_id: int) -> None:
    if record := Import.objects.unfinished().filter(id=import_id).first():
        shown = _UNFORESEEN if cause.startswith("unexpected") else cause
        history.finish(record, State.FAILED, error=printable(shown))
        if not record.is_dry_run:
            _tell(
                record, "failed", f"Nothing was published. Attempts: {record.attempts}. The last one said:\n\n{cause}"
            )


def _carry_out(record: Import, order: Order) -> None:
    if settings.OFFLINE and is_url(order.location):
        raise ReadError("this site runs offline, so it contacts no upstream")
    if record.origin == Import.Origin.SCHEDULE and not record.is_approved and (same := _known_revision(record, order)):
        history.finish(record, State.UNCHANGED, revision=same)
        return
    try:
        reading = order.read(history.recording_progress(record, order))
    except NothingThere as nothing:
        reading = Reading(results=[], total=0, revision=nothing.revision)
    history.update(record, progress=f"Publishing {reading.total:,} results")
    # One transaction, so that the row never says other than the catalog does.
    with writing():
        _conclude(record, order, _publish(record, order, reading))


def _publish(record: Import, order: Order, reading: Reading) -> ImportReport:
    """An approval answers the doubt that the administrator was shown, and no other."""
    with transaction.atomic():
        report = publish_reading(order, reading, dry_run=record.is_dry_run, unless_doubtful=not record.is_approved)
        has_lapsed = record.is_approved and report.doubt not in ("", record.hold_reason)
        transaction.set_rollback(has_lapsed)
    if has_lapsed:
        history.update(record, is_approved=False)
    return report


def _known_revision(record: Import, order: Order) -> str | None:
    """Upstream's newest revision, if the last import read just that in just this way."""
    decided = [State.SUCCEEDED, State.HELD, State.REJECTED]
    earlier = Import.objects.filter(source=record.source, state__in=decided, is_from_upstream=True, is_dry_run=False)
    last, check = earlier.defer("skipped").order_by("-id").first(), READERS[record.source].current_revision
    if not (last and check and (last.location, last.settings) == (record.location, record.settings)):
        return None
    return last.revision if check(order.location) == last.revision else None


def _conclude(record: Import, order: Order, report: ImportReport) -> None:
    is_held = bool(report.doubt) and not (record.is_approved or record.is_dry_run)
    was_told = Import.objects.filter(source=record.source, state=State.HELD, hold_reason=report.doubt).exists()
    history.finish_with(record, order, report, is_held=is_held)
    if is_held and not was_told:
        _tell(record, "awaits your approval", f"{report.doubt} Nothing is published until you approve.")
    elif report.held_runs and not (is_held or record.is_dry_run):
        queue = f"{settings.SITE_URL}/admin/runs/run/?review=held"
        _tell(record, "brought impossible figures", f"Runs held for review: {report.held_runs:,}. See {queue}")


def _tell(record: Import, what: str, text: str) -> None:
    link = f"{settings.SITE_URL}/admin/sources/import/{record.id}/change/"
    mail_administrators(f"The import of {record.source} {what}", f"{text}\n\n{link}\n")
