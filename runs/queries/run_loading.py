"""Loads runs whose ids are known. A query with all their joins takes ten times as long to build and plan as to run."""

from collections.abc import Iterable
from uuid import UUID

from kernelindex.lib.batches import batched
from kernelindex.lib.db.prepared import PreparedLookup
from runs.models import Run

_LOADED_AT_ONCE = 64
_FOR_RESULTS = PreparedLookup(lambda ids: Run.objects.for_results().filter(id__in=ids), UUID)
_FOR_LISTS = PreparedLookup(lambda ids: Run.objects.for_lists().filter(id__in=ids), UUID)


def load_results(ids: Iterable[UUID]) -> list[Run]:
    """With all that the API says of a result, in the order of the ids."""
    return _in_order(_FOR_RESULTS, list(ids))


def load_for_lists(ids: Iterable[UUID]) -> list[Run]:
    """With what a row in a list shows, in the order of the ids."""
    return _in_order(_FOR_LISTS, list(ids))


def _in_order(lookup: PreparedLookup[Run], ids: list[UUID]) -> list[Run]:
    runs = {run.id: run for batch in batched(ids, _LOADED_AT_ONCE) for run in lookup(batch)}
    return [runs[key] for key in ids]
