"""Entries that wait on disk, so that a file is read before the catalog's lock is taken."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kernelindex.lib.batches import batched
from runs.manifests.entry import Entry


@contextmanager
def read_ahead(entries: Iterable[Entry]) -> Iterator[Iterator[Entry]]:
    """Takes all the entries at once, and gives them again with one batch in memory at a time."""
    with tempfile.TemporaryFile() as file:
        batches = 0
        for batch in batched(entries):
            pickle.dump([entry.with_digests() for entry in batch], file)
            batches += 1
        file.seek(0)
        yield (entry for _ in range(batches) for entry in pickle.load(file))
