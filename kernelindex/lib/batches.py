"""Work on a large catalog a bounded piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import models

T = TypeVar("T")
M = TypeVar("M", bound=models.Model)

BATCH_SIZE = 500


def batched(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def batched_with_neighbours(items: Iterable[T], key: Callable[[T], object]) -> Iterator[list[T]]:
    """A batch grows, up to twice the usual size, so as not to part neighbours that have the same key."""
    batch: list[T] = []
    for item in items:
        if len(batch) >= BATCH_SIZE and (key(item) != key(batch[-1]) or len(batch) >= 2 * BATCH_SIZE):
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def in_batches(rows: models.QuerySet[M]) -> Iterator[list[M]]:
    """All rows in key order. No cursor stays open between batches, so the caller may write."""
    rows = rows.order_by("pk")
    batch = list(rows[:BATCH_SIZE])
    while batch:
        yield batch
        batch = list(rows.filter(pk__gt=batch[-1].pk)[:BATCH_SIZE])
