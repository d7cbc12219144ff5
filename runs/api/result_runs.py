"""Loads runs with all that the API says of a result. PostgreSQL takes ten times as long to plan that as to run it."""

from collections.abc import Sequence
from uuid import UUID

from kernelindex.lib.batches import batched
from kernelindex.lib.db.prepared import PreparedLookup
from runs.models import Run

_LOADED_AT_ONCE = 64
_BY_ID = PreparedLookup(lambda ids: Run.objects.for_results().filter(id__in=ids), UUID)


def load_results(ids: Sequence[UUID]) -> list[Run]:
    """In the order of the ids."""
    runs = {run.id: run for batch in batched(ids, _LOADED_AT_ONCE) for run in _BY_ID(batch)}
    return [runs[key] for key in ids]
