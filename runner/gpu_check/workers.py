"""Processes that work for the check, and neither outlast it nor hold it up by dying."""

import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from kernelindex_runner.children.startup import die_with_parent
from kernelindex_runner.errors import RunnerError, Stopped

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def map_until(
    deadline: float, function: Callable[[Item], Outcome], items: Sequence[Item], workers: int
) -> Iterator[Outcome]:
    """In order. At the deadline a worker gets SIGALRM, which kills it, even in the driver, unless it has a handler."""
    # Not forks, which would share this process's pipe to its judge.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), die_with_parent) as pool:
        try:
            yield from pool.map(partial(_call_until, deadline, function), items)
        except BrokenProcessPool:
            if time.monotonic() >= deadline:
                raise Stopped from None
            raise RunnerError("A worker's process died.") from None


def _call_until(deadline: float, function: Callable[[Item], Outcome], item: Item) -> Outcome:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise Stopped
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return function(item)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
