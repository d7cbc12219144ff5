"""When Python's collector of cycles runs, and what it scans."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# More than a batch of runs holds at once, so that only real garbage sets off a collection.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def collect_rarely() -> None:
    """For work in batches. Python would search each batch for cycles many times, in a fifth of an import's time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """The same for a while, in a process that mostly does other work."""
    before = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What is loaded inside stays, so the collector need not scan it, nor a forked process copy its pages."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
