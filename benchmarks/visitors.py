"""Time and peak memory of the worst requests, on SQLite: python -m benchmarks.visitors. It needs Linux and pgrep."""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from typing import TYPE_CHECKING

import django

from benchmarks.site import Server, run_command, serving

if TYPE_CHECKING:
    from benchmarks.worst_requests import Request

_MOST_MEGABYTES = 300
_AT_ONCE = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "kernelindex.settings",
            "KERNELINDEX_DATA_DIR": folder,
            "KERNELINDEX_COSTLY_SECONDS_PER_MINUTE": "0",
        }
        run_command("migrate")
        run_command("collectstatic", "--no-input", "--ignore", "rest_framework", "--ignore", "i18n")
        django.setup()
        peak = _measure()
    if peak > _MOST_MEGABYTES:
        sys.exit(f"Error: the web process took {peak:.0f} MB, and may take {_MOST_MEGABYTES}.")


def _measure() -> float:
    from benchmarks.worst_requests import Request, worst_requests

    requests = dict(worst_requests())
    requests["/compare: eight kernels of 1,500 lines"] = Request(_fill_catalog())
    print(f"| Request | Status | CPU seconds | Peak MB so far, after {_AT_ONCE} more at once |\n|---|---|---|---|")
    # One process for all, since what one request leaves behind adds to the next.
    with serving() as server, ThreadPoolExecutor(_AT_ONCE) as pool:
        for name, request in requests.items():
            before = server.cpu_seconds()
            status = _send(server, request)
            seconds = server.cpu_seconds() - before
            list(pool.map(_send, [server] * _AT_ONCE, [request] * _AT_ONCE))
            print(f"| {name} | {status} | {seconds:.2f} | {server.peak_megabytes():.0f} |", flush=True)
        return server.peak_megabytes()


def _fill_catalog() -> str:
    """Gives the address that compares its longest kernels."""
    from benchmarks import synthetic
    from runs.models import Run
    from runs.pages.compare import compare_url
    from runs.publish import publish

    publish([entry for number in range(50) for entry in synthetic.operation_entries(number)])
    publish(list(synthetic.large_group_entries(10_000)))
    publish(list(synthetic.long_kernel_entries(8)))
    return compare_url(*Run.objects.filter(source="synthetic-long").values_list("id", flat=True))


def _send(server: Server, request: "Request") -> int:
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST" if request.body else "GET", request.address, request.body, request.headers)
        reply = connection.getresponse()
        reply.read()
        return reply.status


if __name__ == "__main__":
    main()
