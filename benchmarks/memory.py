"""The resident memory of all the processes of `serve`, added up, so that a shared page counts in each."""

import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

from background.models import due
from benchmarks.resident import sizes_under
from benchmarks.routes import ROUTES, ask, staff_session
from benchmarks.site import PROJECT, wait_until_serving
from kernelindex.ops.serving.address import free_address

# Enough to fill the page cache.
_PAGES_OF_EACH_KIND = 150
# Longer than the background work takes to notice what is due.
_QUIET_SECONDS = 15


@dataclass(frozen=True)
class Memory:
    # After every kind of page, with no background work under way.
    megabytes: float
    processes: int
    # The background work that a grown catalog calls for: its export and its flat table.
    background_seconds: float
    background_peak_megabytes: float


def measure_memory(addresses: dict[str, list[str]], values: list[dict[str, Any]]) -> Memory:
    address = free_address("127.0.0.1:0")
    command = [sys.executable, "manage.py", "serve", "--offline", "--workers", "1", "--bind", str(address)]
    with subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.DEVNULL) as serve:
        try:
            wait_until_serving(serve, address)
            seconds, peak = _wait_for_background_work(serve.pid)
            _browse(address.port, addresses, values)
            _wait_for_background_work(serve.pid)
            sizes = sizes_under(serve.pid)
            return Memory(sum(sizes), len(sizes), seconds, peak)
        finally:
            serve.terminate()


def _wait_for_background_work(pid: int) -> tuple[float, float]:
    """Gives how long it took, and the most memory meanwhile."""
    began = busy_at = time.monotonic()
    peak = 0.0
    while time.monotonic() < busy_at + _QUIET_SECONDS:
        peak = max(peak, sum(sizes_under(pid)))
        if due().exists():
            busy_at = time.monotonic()
        time.sleep(0.25)
    return busy_at - began, peak


def _browse(port: int, addresses: dict[str, list[str]], values: list[dict[str, Any]]) -> None:
    session = staff_session()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for route in ROUTES:
            ask(connection, route, values[0], session)
        for listed in addresses.values():
            for address in listed[:_PAGES_OF_EACH_KIND]:
                ask(connection, address, {}, session)
