"""Asking for imports: by the schedule, by an administrator, and by approving one that was held."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.admin_tools import Outcome
from accounts.models import User
from background.kinds import TaskKind, declare
from background.models import unfinished
from background.queueing import enqueue
from sources.imports.history import sole_import
from sources.imports.options import add_new_upstreams
from sources.models import Import, Upstream
from sources.registry import UPSTREAMS
from sources.unattended import fail_import, run_import

MANAGE = "sources.change_upstream"
RUN_IMPORT = declare(TaskKind("import", run_import, "imports", on_giving_up=fail_import))
_CHECKS_KEPT = timedelta(days=90)


def queue_due_imports() -> None:
    if settings.OFFLINE:
        return
    add_new_upstreams()
    now = timezone.now()
    for upstream in Upstream.objects.filter(is_on=True, slug__in=UPSTREAMS):
        # A busy source stays due: what occupies it may be a dry run, or the approval of an older revision.
        if (upstream.due_at or now) <= now and not unfinished().filter(key=_task_key(upstream.slug)).exists():
            with transaction.atomic():
                # Of two clocks that tick at once, one changes the row.
                if Upstream.objects.filter(slug=upstream.slug, queued_at=upstream.queued_at).update(queued_at=now):
                    transaction.set_rollback(not _queue_new(upstream, Import.Origin.SCHEDULE))


@transaction.atomic
def request_import(actor: User, upstream: Upstream, *, dry_run: bool = False) -> Import | None:
    """None if an import of this source is already waiting or running."""
    audit.require(actor, MANAGE)
    if record := _queue_new(upstream, Import.Origin.ADMIN, dry_run=dry_run):
        audit.record(actor, "requested", Import, [record.id], str(record))
    return record


@transaction.atomic
def decide_held(actor: User, records: Iterable[Import], reason: str, *, approve: bool) -> Outcome:
    audit.require(actor, MANAGE)
    verdict = {"state": Import.State.WAITING if approve else Import.State.REJECTED, "is_approved": approve}
    decided, refusals = [], []
    for record in records:
        with transaction.atomic():
            if Import.objects.filter(id=record.id, state=Import.State.HELD).update(**verdict):
                if not approve or _queue(record):
                    decided.append(record.id)
                else:
                    transaction.set_rollback(True)
                    refusals.append(f"{record} stays held: another import of {record.source} is waiting or running.")
    audit.record(actor, "approved" if approve else "rejected", Import, decided, reason)
    return Outcome(len(decided), refusals)


def close_abandoned_imports() -> None:
    commands = Import.objects.filter(state=Import.State.RUNNING, origin=Import.Origin.COMMAND)
    for source in set(commands.values_list("source", flat=True)):
        with sole_import(source, wait=False):
            pass


def forget_old_checks() -> None:
    Import.objects.filter(state=Import.State.UNCHANGED, created_at__lt=timezone.now() - _CHECKS_KEPT).delete()


def _queue_new(upstream: Upstream, origin: str, *, dry_run: bool = False) -> Import | None:
    with transaction.atomic():
        record = Import.objects.create(source=upstream.slug, origin=origin, is_dry_run=dry_run)
        is_queued = _queue(record)
        transaction.set_rollback(not is_queued)
    return record if is_queued else None


def _queue(record: Import) -> bool:
    return enqueue(RUN_IMPORT, key=_task_key(record.source), import_id=record.id)


def _task_key(source: str) -> str:
    return f"import {source}"
