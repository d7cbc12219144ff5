"""What one web process does on the side, since another process with Django loaded would take 90 MB for it."""

import fcntl
import os
import subprocess
import sys
from functools import partial
from threading import Thread

from django.conf import settings
from django.db import connections

from background.embedded import start_clock
from kernelindex.ops.serving.children import how_it_ended, python_running
from sources.imports.empty_catalog import follow_first_imports


def volunteer_for_chores(first_imports: list[int]) -> None:
    """The first web process to ask does them, and another takes over when it dies."""
    Thread(target=_do_chores, args=[first_imports], daemon=True).start()


def _do_chores(first_imports: list[int]) -> None:
    _wait_for_turn()
    if not settings.REDIS_URL:
        start_clock(_run_worker)
    follow_first_imports(first_imports, partial(print, flush=True))
    connections.close_all()


def _wait_for_turn() -> None:
    # Never closed, so the lock ends with the process.
    file = os.open(settings.DATA_DIR / "chores.lock", os.O_WRONLY | os.O_CREAT, 0o600)
    # Sites may share a data directory, so each web server locks the byte at its own process id.
    fcntl.lockf(file, fcntl.LOCK_EX, 1, os.getppid())


def _run_worker() -> None:
    if status := subprocess.call(python_running("kernelindex.ops.serving.worker")):
        print(f"The background worker {how_it_ended(status)}, and is started again.", file=sys.stderr, flush=True)
