"""The accounts behind submitted runs."""

from collections.abc import Iterable
from uuid import UUID

from runs.models import Run
from sources.models import Submitter


def submitters_of(run_ids: Iterable[UUID]) -> dict[UUID, int]:
    """A user's id for each of these runs whose submitter still has an account."""
    owners = dict(Run.objects.filter(id__in=run_ids).exclude(owner="").values_list("id", "owner"))
    users = dict(Submitter.objects.filter(owner__in=set(owners.values())).values_list("owner", "user"))
    return {run_id: users[owner] for run_id, owner in owners.items() if owner in users}
