"""The machines that rerun, and those that users offer."""

from datetime import datetime
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from runs.manifests.runner_result import FIRST_KIND
from runs.models import Run


def _online_since() -> datetime:
    """A runner at work renews its lease, and an idle one asks at every tick."""
    return timezone.now() - max(settings.RERUN_LEASE, 3 * settings.TICK)


class RunnerQuerySet(models.QuerySet["Runner"]):
    def enrolled(self) -> Self:
        return self.filter(public_key__isnull=False, revoked_at=None)

    def working(self) -> Self:
        """A retired runner takes no more jobs, but its results still count."""
        return self.enrolled().filter(retired_at=None)

    def online(self) -> Self:
        return self.working().filter(last_seen_at__gte=_online_since())


class Runner(models.Model):
    """A machine whose signed results this site believes. It has no key until it has used its token."""

    name = models.CharField(
        max_length=60, unique=True, help_text="Public, so not a host name that should stay private."
    )
    token_hash = models.CharField(max_length=64, unique=True)
    invited_at = models.DateTimeField(auto_now_add=True)
    public_key = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001 (many may have none)
    secret_hash = models.CharField(max_length=64, blank=True, db_index=True)
    # As it last described its device.
    hardware = models.TextField(blank=True)
    model_key = models.TextField(blank=True)
    # The kinds of rerun that it last said it can do, with spaces between them.
    kind_names = models.TextField(default=FIRST_KIND)
    last_seen_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    revocation_reason = models.TextField(blank=True)
    # For an offered machine: the name under which its owner's runs are published, and when they withdrew it.
    owner = models.TextField(blank=True)
    retired_at = models.DateTimeField(null=True)

    objects = RunnerQuerySet.as_manager()

    class Meta:
        default_permissions = ["view"]
        permissions = [("enrol_runner", "Can enrol and revoke runners")]

    def __str__(self) -> str:
        return self.name

    @property
    def kinds(self) -> list[str]:
        return self.kind_names.split()

    def is_party_to(self, run: Run) -> bool:
        """Its owner holds its key, and so could sign any verdict on a run of theirs."""
        return bool(self.owner) and self.owner == run.owner

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.retired_at:
            return "retired"
        if not self.public_key:
            return "invited"
        return "online" if self.last_seen_at and self.last_seen_at >= _online_since() else "offline"


class OfferQuerySet(models.QuerySet["Offer"]):
    def waiting(self) -> Self:
        return self.filter(state=Offer.State.WAITING)

    def standing(self) -> Self:
        return self.filter(state__in=[Offer.State.WAITING, Offer.State.ACCEPTED])


class Offer(models.Model):
    """A user's machine, offered as a runner."""

    class State(models.TextChoices):
        WAITING = "waiting"
        ACCEPTED = "accepted"
        DECLINED = "declined"
        WITHDRAWN = "withdrawn"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="offers")
    name = models.CharField(max_length=60)
    hardware = models.TextField()
    # Only the sender and administrators read these two.
    details = models.TextField()
    reason = models.TextField(blank=True)
    state = models.TextField(choices=State, default=State.WAITING)
    created_at = models.DateTimeField(auto_now_add=True)
    decided_at = models.DateTimeField(null=True)
    runner = models.OneToOneField(Runner, models.SET_NULL, null=True, related_name="offer")

    objects = OfferQuerySet.as_manager()

    class Meta:
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["name"], condition=Q(state="waiting"), name="offer_name_once")]

    def __str__(self) -> str:
        return f"{self.name} ({self.hardware})"

    @property
    def is_standing(self) -> bool:
        return self.state in (self.State.WAITING, self.State.ACCEPTED)
