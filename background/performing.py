"""Doing a task: at most once at a time, and a bounded number of times."""

import logging

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from background.kinds import KINDS, GiveUp, TaskKind, TryAgain
from background.locks import exclusive
from background.models import Task, due

_FIRST_WAIT_TICKS = 6
logger = logging.getLogger(__name__)


def perform(task_id: int) -> None:
    """Does nothing if the task is done, not yet due, or under way elsewhere."""
    with exclusive(f"task {task_id}", wait=False) as is_locked:
        task = due().filter(id=task_id).first() if is_locked else None
        # During an upgrade, a newer process may have queued a kind that only newer workers know.
        if task and task.kind in KINDS:
            _attempt(task, KINDS[task.kind])


def _attempt(task: Task, kind: TaskKind) -> None:
    row = Task.objects.filter(id=task.id)
    if task.attempts >= kind.attempts:
        _give_up(task, kind, "the process that ran it was stopped")
        return
    # Counted before the work, so that a task which kills its process cannot loop.
    row.update(state=Task.State.RUNNING, attempts=task.attempts + 1)
    try:
        kind.run(**task.arguments)
    except Exception as error:
        is_expected = isinstance(error, GiveUp | TryAgain)
        cause = (str(error) if is_expected else f"unexpected {type(error).__name__}: {error}").replace("\0", "")
        logger.warning("%s, attempt %d: %s", task, task.attempts + 1, cause, exc_info=not is_expected)
        if isinstance(error, GiveUp) or task.attempts + 1 >= kind.attempts:
            _give_up(task, kind, cause)
        else:
            wait = _FIRST_WAIT_TICKS * settings.TICK * 2**task.attempts
            row.update(state=Task.State.WAITING, due_at=timezone.now() + wait, sent_at=None, error=cause)
    else:
        row.delete()


@transaction.atomic
def _give_up(task: Task, kind: TaskKind, cause: str) -> None:
    # The arguments go, since those of a mail are private.
    Task.objects.filter(id=task.id).update(state=Task.State.FAILED, error=cause, arguments={})
    if kind.on_giving_up:
        kind.on_giving_up(cause, **task.arguments)
