"""The accounts behind submitted runs."""

import secrets
from collections.abc import Iterable
from uuid import UUID

from accounts.models import User
from runs.models import Run
from sources.models import Submitter


def submitter_for(user: User) -> Submitter:
    return Submitter.objects.get_or_create(user=user, defaults={"owner": secrets.token_hex(16)})[0]


def submitters_of(run_ids: Iterable[UUID]) -> dict[UUID, int]:
    """A user's id for each of these runs whose submitter still has an account."""
    owners = dict(Run.objects.filter(id__in=run_ids).exclude(owner="").values_list("id", "owner"))
    users = dict(Submitter.objects.filter(owner__in=set(owners.values())).values_list("owner", "user"))
    return {run_id: users[owner] for run_id, owner in owners.items() if owner in users}
