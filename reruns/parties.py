"""A rerun is a verdict on its original, so the original's submitter is a party to what becomes of it."""

from uuid import UUID

from reruns.models import Rerun
from sources.submissions.submitters import submitters_of


def submitters_of_originals(run_ids: list[UUID]) -> dict[UUID, int]:
    originals = dict(Rerun.objects.filter(run__in=run_ids).values_list("run", "original"))
    users = submitters_of(originals.values())
    return {run_id: users[original] for run_id, original in originals.items() if original in users}
