"""Several sandboxes on one device, each with its turn."""

import os
import signal
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

from kernelindex_runner.harness.child import Child
from kernelindex_runner.harness.limits import process_tree

# Yields whenever another may have the device.
Turns = Generator[None, None, None]


def take_turns(sides: Sequence[Turns]) -> None:
    """One turn each, round after round, so that a machine that slows down slows them all alike."""
    with ExitStack() as stack:
        waiting = [stack.enter_context(closing(side)) for side in sides]
        while waiting:
            waiting = [side for side in waiting if has_taken_turn(side)]


def has_taken_turn(side: Turns) -> bool:
    """False once it has finished."""
    try:
        next(side)
    except StopIteration:
        return False
    return True


@contextmanager
def paused(child: Child) -> Iterator[None]:
    """Keeps its threads, which may spin while they wait for work, from slowing the one whose turn it is."""
    processes = process_tree(child.process.pid)
    _send(signal.SIGSTOP, processes)
    try:
        yield
    finally:
        _send(signal.SIGCONT, processes)


def _send(number: signal.Signals, processes: list[int]) -> None:
    for pid in processes:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
