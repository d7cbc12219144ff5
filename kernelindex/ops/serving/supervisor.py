"""Starts the web server, and sees to it that nothing outlives `serve`. It is small, since it never loads Django.

The web server leads its own session, so Ctrl-C reaches only this process, which stops the others in good order.
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import NoReturn

from kernelindex.ops.serving.address import Address
from kernelindex.ops.serving.children import how_it_ended, python_running

_START_SECONDS = 60
_STOP_SECONDS = 10
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PLAN_VARIABLE = "KERNELINDEX_SUPERVISOR_PLAN"


@dataclass(frozen=True)
class Plan:
    address: Address
    workers: int
    first_imports: list[int]
    # Printed once the site answers.
    greeting: str


def become_supervisor(plan: Plan, environment: dict[str, str]) -> NoReturn:
    """Replaces the program of this process, which gives back all that it has loaded."""
    # A checkout is not installed, so a new Python finds the project only on this process's own path.
    handed_over = {"PYTHONPATH": os.pathsep.join(sys.path), _PLAN_VARIABLE: json.dumps(asdict(plan))}
    sys.stdout.flush()
    # They wait until the new program can handle them.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    # The arguments are only for `ps` and `pkill`, which should still find the command that was typed.
    os.execve(sys.executable, python_running(__name__, *sys.argv), os.environ | environment | handed_over)


def _supervise(plan: Plan) -> None:
    with suppress(KeyboardInterrupt):
        # A shell starts its background jobs with SIGINT ignored, and `kill -INT` should still stop the site.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
        with _web_server(plan) as server:
            _wait_until_healthy(plan.address, server)
            print(plan.greeting, flush=True)
            _fail_because_it_ended(server.wait())
    print("Stopped.", flush=True)


@contextmanager
def _web_server(plan: Plan) -> Iterator[subprocess.Popen[bytes]]:
    arguments = [plan.address.ip, plan.address.port, plan.workers, "--chores", *plan.first_imports]
    command = python_running("kernelindex.ops.serving.web", *map(str, arguments))
    # Its input is the pipe that `stop_with_serve` watches.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as server:
        try:
            yield server
        finally:
            _stop(server)


def _stop(server: subprocess.Popen[bytes]) -> None:
    try:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(_STOP_SECONDS)
    finally:
        # The whole group: the background worker, and the web processes that a crash has left behind.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(server.pid, signal.SIGKILL)


def _wait_until_healthy(address: Address, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while (status := address.health_status()) is None:
        if server.poll() is not None:
            _fail_because_it_ended(server.returncode)
        if time.monotonic() > deadline:
            sys.exit(f"Error: The web server did not answer on {address} within {_START_SECONDS} seconds.")
        time.sleep(0.05)
    if status != HTTPStatus.OK:
        sys.exit(f"Error: The web server started, but /healthz answers with status {status}.")


def _fail_because_it_ended(status: int) -> NoReturn:
    sys.exit(f"Error: The web server {how_it_ended(status)}.")


if __name__ == "__main__":
    fields = json.loads(os.environ.pop(_PLAN_VARIABLE))
    _supervise(Plan(**fields | {"address": Address(**fields["address"])}))
