"""Asking for work. The row is the request; a message to the broker only tells a worker to look at it."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from background.kinds import KINDS, ON_EACH_TICK, TaskKind
from background.models import Task, due, unfinished

_RESEND_AFTER_TICKS = 6
_SENT_PER_TICK = 500


def enqueue(kind: TaskKind, *, key: str = "", delay: timedelta = timedelta(), **arguments: Any) -> bool:
    """Call it in the transaction that needs the work. False if an unfinished task already has this key."""
    try:
        with transaction.atomic():
            task = Task.objects.create(
                kind=kind.name, queue=kind.queue, key=key, arguments=arguments, due_at=timezone.now() + delay
            )
    except IntegrityError:
        return False
    if settings.REDIS_URL and not delay:
        transaction.on_commit(lambda: _send([task]), robust=True)
    return True


def start_now(kind: TaskKind) -> None:
    """For a routine task, which takes no arguments and may already be waiting for its hour."""
    if not enqueue(kind, key=kind.name):
        unfinished().filter(key=kind.name).update(due_at=timezone.now())


def tick() -> None:
    """Queue what has fallen due, and send again whatever the broker or a dead worker lost."""
    queued = set(unfinished().filter(key__in=KINDS).values_list("key", flat=True))
    for kind in KINDS.values():
        if kind.every and kind.name not in queued:
            enqueue(kind, key=kind.name, delay=kind.every)
    if settings.REDIS_URL:
        long_ago = timezone.now() - _RESEND_AFTER_TICKS * settings.TICK
        _send(list(due().filter(Q(sent_at=None) | Q(sent_at__lt=long_ago)).only("queue")[:_SENT_PER_TICK]))
    for check in ON_EACH_TICK:
        check()


def _send(tasks: list[Task]) -> None:
    # Imported here, so that a process which sends nothing does not load Celery.
    from background.broker import send

    if tasks and send(tasks):
        Task.objects.filter(id__in=[task.id for task in tasks]).update(sent_at=timezone.now())
