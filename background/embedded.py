"""The clock and the worker of a site without Redis. The clock is always there, and the worker only when needed."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from background.kinds import KINDS
from background.models import Task, due
from background.performing import perform
from background.queueing import tick
from kernelindex.lib.db.lock_waits import wait_for_locks

_LOOK_EVERY_SECONDS = 1
# One task often leads to another, and a new worker takes a second to start.
_IDLE_SECONDS = 3
# Nobody is waiting for this work, so it outwaits any import.
_LOCK_SECONDS = 24 * 3600
# A thread that holds SQLite's write lock needs the interpreter back after every row.
_SWITCH_SECONDS = 0.0002
Step = Callable[[], None]
logger = logging.getLogger(__name__)


def start_clock(run_worker: Step) -> None:
    """Ticks in one thread. Another calls `run_worker` whenever a task is due."""

    def run_worker_if_needed() -> None:
        if _due_here().exists():
            run_worker()

    for step, seconds in ((tick, settings.TICK.total_seconds()), (run_worker_if_needed, _seconds_between_looks())):
        threading.Thread(target=_repeat, args=[step, seconds], daemon=True).start()


def work_until_idle() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    threads: dict[str, threading.Thread] = {}
    busy_at = time.monotonic()
    while True:
        _attempt(partial(_start_due, threads))
        if threads:
            busy_at = time.monotonic()
        elif time.monotonic() - busy_at > _IDLE_SECONDS:
            return
        time.sleep(_seconds_between_looks())
        threads = {name: thread for name, thread in threads.items() if thread.is_alive()}


def _start_due(threads: dict[str, threading.Thread]) -> None:
    """A thread for each queue, and one for each import, so that an upstream which does not answer holds up no other."""
    shares: dict[str, list[int]] = {}
    for task_id, queue in _due_here().values_list("id", "queue"):
        shares.setdefault(f"task {task_id}" if queue == "imports" else queue, []).append(task_id)
    for name, task_ids in shares.items():
        if name not in threads:
            threads[name] = threading.Thread(target=_perform_in_turn, args=[task_ids], name=name, daemon=True)
            threads[name].start()


def _perform_in_turn(task_ids: list[int]) -> None:
    for task_id in task_ids:
        _attempt(partial(perform, task_id))
    connection.close()


def _due_here() -> QuerySet[Task]:
    """A kind that only a newer release knows would keep the worker alive for nothing."""
    return due().filter(kind__in=KINDS)


def _seconds_between_looks() -> float:
    return min(settings.TICK.total_seconds(), _LOOK_EVERY_SECONDS)


def _repeat(step: Step, seconds: float) -> NoReturn:
    while True:
        _attempt(step)
        time.sleep(seconds)


def _attempt(step: Step) -> None:
    wait_for_locks(_LOCK_SECONDS)
    try:
        step()
    except Exception:
        logger.exception("Background work failed, and goes on shortly.")
        connection.close()
