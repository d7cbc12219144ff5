"""What the processes below `serve` have in common."""

import os
import signal
import sys
import threading

_STANDARD_INPUT = 0


def python_running(module: str, *arguments: str) -> list[str]:
    # -P keeps the working directory off the path.
    return [sys.executable, "-P", "-m", module, *arguments]


def how_it_ended(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"


def stop_with_serve() -> None:
    """Sends this process SIGTERM once `serve` is gone, even if that was killed outright.

    Each process below it inherits, as its standard input, a pipe that only `serve` holds open.
    """

    def wait_for_end_of_input() -> None:
        # Not sys.stdin.read, whose lock a forked worker would inherit in the locked state.
        os.read(_STANDARD_INPUT, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()
