"""Keeping an import's row true while it runs and when it ends."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.db.models import Q
from django.utils import timezone

from background.locks import exclusive
from sources.imports.options import Order, printable
from sources.imports.publishing import ImportReport
from sources.models import Import
from sources.readers.base import Progress, no_progress
from sources.readers.git import without_credentials

SKIPPED_KEPT = 10_000
_PROGRESS_EVERY_SECONDS = 1
State = Import.State


@contextmanager
def sole_import(source: str, *, wait: bool = True) -> Iterator[bool]:
    """One import of a source at a time, on whichever machine."""
    with exclusive(f"import {source}", wait=wait) as is_ours:
        # A task is taken up again; nobody does that for a command.
        orphans = Import.objects.filter(source=source, state=State.RUNNING, origin=Import.Origin.COMMAND)
        for orphan in orphans if is_ours else ():
            finish(orphan, State.FAILED, error="The command was stopped. Nothing was published.")
        yield is_ours


def update(record: Import, **values: Any) -> None:
    vars(record).update(values)
    record.save(update_fields=list(values))


def begin(record: Import, order: Order) -> None:
    location = printable(without_credentials(order.location))
    settings = {name: printable(value) for name, value in order.settings.items()}
    update(
        record,
        state=State.RUNNING,
        attempts=record.attempts + 1,
        finished_at=None,
        location=location,
        settings=settings,
    )


def finish(record: Import, state: str, **values: Any) -> None:
    update(record, **{"state": state, "finished_at": timezone.now(), "progress": "", "error": ""} | values)


def finish_with(record: Import, order: Order, report: ImportReport, *, is_held: bool = False) -> None:
    if record.is_from_upstream and not record.is_dry_run:
        # Carrying one out now would publish an older state over a newer one.
        older = Q(state=State.HELD) | Q(is_approved=True, state__in=[State.WAITING, State.RUNNING])
        Import.objects.filter(older, source=record.source).exclude(id=record.id).update(state=State.OVERTAKEN)
    finish(
        record,
        State.HELD if is_held else State.SUCCEEDED,
        **asdict(report.outcome),
        revision=report.revision,
        vanished=report.vanished,
        skipped_count=len(report.skipped),
        skipped=[[order.public_text(s.item), order.public_text(s.reason)] for s in report.skipped[:SKIPPED_KEPT]],
        hold_reason="" if record.origin == Import.Origin.COMMAND else report.doubt,
    )


def recording_progress(record: Import, order: Order, also: Progress = no_progress) -> Progress:
    last_stage, last_time = "", 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal last_stage, last_time
        also(stage, done, total)
        if stage != last_stage or time.monotonic() > last_time + _PROGRESS_EVERY_SECONDS:
            last_stage, last_time = stage, time.monotonic()
            update(record, progress=order.public_text(f"{stage}: {done:,} of {total:,}" if total else stage))

    return report
