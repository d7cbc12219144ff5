"""A submitter retracts runs of their own."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.models import User
from runs.catalog.lifecycle import append_event
from runs.models import Run
from sources.models import Submitter

# An event takes 2,000 characters, and this one begins with whose it is.
MAX_REASON = 1900


def require_owner(user: User, runs: QuerySet[Run]) -> None:
    audit.require_good_standing(user)
    if runs.exclude(owner__in=Submitter.objects.filter(user=user).values("owner")).exists():
        raise PermissionDenied("You can retract only runs that you submitted.")


@transaction.atomic
def retract_own(user: User, runs: QuerySet[Run], reason: str) -> int:
    require_owner(user, runs)
    retracted = append_event(Run, list(runs.values_list("id", flat=True)), "retracted", f"By its submitter: {reason}")
    audit.log(user, "retracted", Run, retracted, reason)
    return len(retracted)
