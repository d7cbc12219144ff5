"""The web server, as a child of `serve`: python -m kernelindex.serving.web IP PORT WORKERS."""

import gc
import os
import sys
from importlib import import_module

from django.conf import settings
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from kernelindex.ops.serving.children import stop_with_parent

# Each thread keeps a database connection, and granian's own default is hundreds of threads.
_THREADS_PER_WORKER = min(4, 2 * (os.cpu_count() or 1) + 1)
_SECONDS_TO_FINISH_REQUESTS = 5


def run_web_server(ip: str, port: int, workers: int) -> None:
    stop_with_parent()
    # Loaded before the workers fork, so that they share the memory and their first request is not slow.
    import_module("kernelindex.wsgi")
    import_module(settings.ROOT_URLCONF)
    # What is loaded stays for good, so the collector need not scan it, nor each worker copy its pages.
    gc.freeze()
    gc.set_threshold(10_000)
    Granian(
        "kernelindex.wsgi:application",
        address=ip,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=_THREADS_PER_WORKER,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=_SECONDS_TO_FINISH_REQUESTS,
        log_level=LogLevels.error,
    ).serve()


if __name__ == "__main__":
    run_web_server(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
