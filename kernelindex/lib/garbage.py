import gc
from collections.abc import Iterator
from contextlib import contextmanager

# More than a batch of runs holds at once, so that only real garbage sets off a collection.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For work in batches. Python would search each batch for cycles many times, in a fifth of an import's time."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
