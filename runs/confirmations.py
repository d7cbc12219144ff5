"""Handing the catalog the confirmations from which it derives evidence levels."""

from collections.abc import Iterable
from uuid import UUID

from kernelindex.lib.batches import batched
from runs.catalog.derive.standings import rank_groups
from runs.models import Confirmation, Run
from runs.transactions import writing


def replace_confirmations(run_ids: Iterable[UUID], confirmations: Iterable[Confirmation]) -> None:
    """From now on these runs have just these confirmations."""
    groups: set[str] = set()
    with writing():
        for batch in batched(run_ids):
            Confirmation.objects.filter(run__in=batch).delete()
            groups.update(Run.objects.filter(id__in=batch).values_list("group_id", flat=True))
        Confirmation.objects.bulk_create(confirmations)
        rank_groups(groups)
