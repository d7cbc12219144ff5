"""The web server, as a child of `serve`: python -m kernelindex.ops.serving.web IP PORT WORKERS."""

import gc
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels

from kernelindex.lib.garbage import loading_for_good
from kernelindex.ops.serving.children import stop_with_serve
from kernelindex.ops.serving.connections import allow_many_connections
from kernelindex.ops.serving.memory import keep_heaps_small
from kernelindex.ops.serving.transfers import SILENT_SECONDS

_GATEWAY = "kernelindex.ops.serving.gateway"
# For PostgreSQL's own field types and for its test client, neither of which the site uses.
_REST_FRAMEWORK_EXTRAS = ("django.contrib.postgres", "requests")
_LARGEST_HEAD_BYTES = 16_384
# A page gives up the interpreter at each query, and waits this long to get it back from a costly request.
_SWITCH_SECONDS = 0.001
_SECONDS_TO_FINISH_REQUESTS = 5
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def run_web_server(ip: str, port: int, workers: int, first_imports: list[int] | None) -> None:
    stop_with_serve()
    if workers > 1:
        # Before they fork, so that they share the memory. A lone one has nobody to share with, and this stays small.
        _load_site()
    Granian(
        f"{_GATEWAY}:application",
        address=ip,
        port=port,
        interface=Interfaces.ASGINL,
        websockets=False,
        # While granian waits to see whether a client speaks HTTP/2, it has no time limit.
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=1000 * SILENT_SECONDS, max_buffer_size=_LARGEST_HEAD_BYTES),
        backpressure=allow_many_connections(),
        workers=workers,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=_SECONDS_TO_FINISH_REQUESTS,
        log_level=LogLevels.error,
    ).serve(target_loader=partial(_start_web_process, first_imports), wrap_loader=False)


def _start_web_process(first_imports: list[int] | None) -> Callable[..., Any]:
    # A fork has the master's handler, which would ignore a stop that comes while the site loads.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _load_site()
    sys.setswitchinterval(_SWITCH_SECONDS)

    from kernelindex.ops.serving.chores import volunteer_for_chores
    from kernelindex.ops.serving.gateway import application

    if first_imports is not None:
        volunteer_for_chores(first_imports)
    return application


def _load_site() -> None:
    """All of it, so that the first request is not slow."""
    keep_heaps_small()
    with loading_for_good():
        _load_rest_framework_without_extras()
        import_module("kernelindex.wsgi")
        import_module(_GATEWAY)
        import_module(settings.ROOT_URLCONF)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _load_rest_framework_without_extras() -> None:
    """It imports them only because they are installed, which takes 15 MB and a tenth of the start."""
    hidden = [name for name in _REST_FRAMEWORK_EXTRAS if name not in sys.modules]
    # Python refuses to import a module whose entry is None.
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import_module("rest_framework.compat")
    for name in hidden:
        del sys.modules[name]


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("ip")
    parser.add_argument("port", type=int)
    parser.add_argument("workers", type=int)
    parser.add_argument("--chores", dest="first_imports", type=int, nargs="*", help="also do background work")
    run_web_server(**vars(parser.parse_args()))
