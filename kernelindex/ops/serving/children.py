"""Child processes that never outlive `serve`.

Each child leads its own session, so Ctrl-C reaches only the parent, which stops them in good order. Its
standard input is a pipe that only the parent holds open, so it also notices a parent killed outright.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn, Self

from django.core.management import CommandError

_STOP_SECONDS = 10
_RESTART_SECONDS = 1
_WATCH_SECONDS = 0.25


class Children:
    def __init__(self, environment: dict[str, str]) -> None:
        # A checkout is not installed, so a child finds the project only on this process's own path.
        self._environment = os.environ | environment | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._restarts: dict[str, Callable[[], None]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            for process in self._processes.values():
                process.terminate()
            for process in self._processes.values():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_STOP_SECONDS)
        finally:
            # The whole group, because a child that crashed has left its own workers behind.
            for process in self._processes.values():
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()

    def start(self, name: str, module: str, *arguments: str, restart: bool = False) -> None:
        """Runs a module, which must call `stop_with_parent`. Unless it is to be restarted, its end is a failure."""
        if restart:
            self._restarts[name] = partial(self.start, name, module, *arguments, restart=True)
        self._processes[name] = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            env=self._environment,
            stdin=subprocess.PIPE,
            start_new_session=True,
        )

    def check_running(self) -> None:
        for name, process in self._processes.items():
            if (status := process.poll()) is not None:
                how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
                if name not in self._restarts:
                    raise CommandError(f"The {name} {how}.")
                print(f"The {name} {how}, and is started again.", file=sys.stderr, flush=True)
                process.communicate()
                time.sleep(_RESTART_SECONDS)
                self._restarts[name]()

    def watch(self) -> NoReturn:
        """Waits until a signal interrupts, or fails when a child ends."""
        while True:
            self.check_running()
            time.sleep(_WATCH_SECONDS)


def stop_with_parent() -> None:
    """In a child: sends it SIGTERM once the parent is gone."""

    def wait_for_end_of_input() -> None:
        # Not sys.stdin.read, whose lock a forked worker would inherit in the locked state.
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()
