"""Asking for imports: by the schedule, by an administrator, and by approving one that waits for that."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.action_results import ActionResult
from accounts.models import User
from background.kinds import TaskKind, declare
from background.models import unfinished
from background.queueing import enqueue
from sources.imports.importing import fail_import, run_import
from sources.models import Import, Upstream
from sources.registry import UPSTREAMS

MANAGE = "sources.change_upstream"
RUN_IMPORT = declare(TaskKind("import", run_import, "imports", on_giving_up=fail_import))
_CHECKS_KEPT = timedelta(days=90)


def queue_due_imports() -> None:
    if settings.OFFLINE:
        return
    now = timezone.now()
    for upstream in Upstream.objects.filter(is_on=True, slug__in=UPSTREAMS):
        is_due = upstream.due_at is None or upstream.due_at <= now
        # A busy source stays due, since its task may be only a dry run or an older revision that was approved.
        if is_due and not unfinished().filter(key=_task_key(upstream.slug)).exists():
            with transaction.atomic():
                # Of two clocks that tick at once, only one changes the row.
                won = Upstream.objects.filter(slug=upstream.slug, queued_at=upstream.queued_at).update(queued_at=now)
                if won and not _queue_new(upstream, Import.Origin.SCHEDULE):
                    transaction.set_rollback(True)


@transaction.atomic
def request_import(actor: User, upstream: Upstream, *, dry_run: bool = False) -> Import | None:
    """None if an import of this source is already waiting or running."""
    audit.require(actor, MANAGE)
    if row := _queue_new(upstream, Import.Origin.ADMIN, dry_run=dry_run):
        audit.log(actor, "requested", Import, [row.id], str(row))
    return row


@transaction.atomic
def approve_imports(actor: User, rows: Iterable[Import], reason: str) -> ActionResult:
    audit.require(actor, MANAGE)
    approved, refusals = [], []
    for row in rows:
        with transaction.atomic():
            if not _awaiting(row).update(state=Import.State.WAITING, is_approved=True):
                continue
            if _queue(row):
                approved.append(row.id)
            else:
                transaction.set_rollback(True)
                refusals.append(f"{row} still awaits approval: another import of {row.source} is waiting or running.")
    audit.log(actor, "approved", Import, approved, reason)
    return ActionResult(len(approved), refusals)


@transaction.atomic
def reject_imports(actor: User, rows: Iterable[Import], reason: str) -> int:
    audit.require(actor, MANAGE)
    rejected = [row.id for row in rows if _awaiting(row).update(state=Import.State.REJECTED, is_approved=False)]
    audit.log(actor, "rejected", Import, rejected, reason)
    return len(rejected)


def forget_old_checks() -> None:
    Import.objects.filter(state=Import.State.UNCHANGED, created_at__lt=timezone.now() - _CHECKS_KEPT).delete()


def _awaiting(row: Import) -> QuerySet[Import]:
    return Import.objects.filter(id=row.id, state=Import.State.AWAITING_APPROVAL)


@transaction.atomic
def _queue_new(upstream: Upstream, origin: str, *, dry_run: bool = False) -> Import | None:
    row = Import.objects.create(source=upstream.slug, origin=origin, is_dry_run=dry_run)
    if _queue(row):
        return row
    transaction.set_rollback(True)
    return None


def _queue(row: Import) -> bool:
    return enqueue(RUN_IMPORT, key=_task_key(row.source), import_id=row.id)


def _task_key(source: str) -> str:
    return f"import {source}"
