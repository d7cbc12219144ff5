from datetime import datetime
from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from runs.manifests.runner_result import FIRST_KIND
from runs.models import Run

DIGEST_LENGTH = 71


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


class JobQuerySet(models.QuerySet["Job"]):
    def open(self) -> Self:
        return self.filter(ended_at=None)

    def leased(self) -> Self:
        """Those that a runner has been given."""
        return self.open().filter(state__in=[Job.State.ASSIGNED, Job.State.RUNNING])

    def with_runs(self) -> Self:
        return self.select_related("run__operation", "run__implementation", "runner")


class Job(models.Model):
    """One wish to measure a run again, from the request to its end."""

    class State(models.TextChoices):
        REQUESTED = "requested"
        WAITING = "waiting"
        ASSIGNED = "assigned"
        RUNNING = "running"
        DONE = "done"
        DECLINED = "declined"
        ABANDONED = "abandoned"

    class Origin(models.TextChoices):
        MODERATOR = "moderator"
        REQUEST = "request"
        SCHEDULE = "schedule"

    id = models.UUIDField(primary_key=True, default=uuid4)
    run = models.ForeignKey(Run, models.PROTECT, related_name="jobs")
    origin = models.TextField(choices=Origin)
    requester = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="rerun_requests")
    # Why it was requested, which only the requester and moderators read.
    motive = models.TextField(blank=True)
    hardware = models.TextField()
    model_key = models.TextField()
    kind = models.TextField(default=FIRST_KIND)
    state = models.TextField(choices=State)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    runner = models.ForeignKey(Runner, models.PROTECT, null=True, related_name="jobs")
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    # What the runner was told on this attempt, one-time value included. Its signature must cover exactly this.
    terms_json = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    # Why it came back or ended without a result.
    remark = models.TextField(blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        default_permissions = ["view"]
        permissions = [("queue_job", "Can queue, approve and decline reruns")]
        constraints = [models.UniqueConstraint(fields=["run"], condition=Q(ended_at=None), name="job_once")]
        indexes = [models.Index(fields=["state", "model_key", "created_at"], name="job_queue")]

    def __str__(self) -> str:
        return f"{self.run.title} · {self.hardware}"


class Rerun(models.Model):
    """Links the run that a signed result became to its original. All of it is derived from that result."""

    # Only from `reruns_around`.
    eager_ns: float | None

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="as_rerun")
    original = models.ForeignKey(Run, models.PROTECT, related_name="reruns")
    signature = models.CharField(max_length=128, unique=True)
    # By key, since a restored export can hold results of runners that were never enrolled here.
    runner = models.ForeignKey(
        Runner, models.DO_NOTHING, to_field="public_key", null=True, db_constraint=False, related_name="reruns"
    )
    device = models.TextField()
    verdict = models.TextField()
    # Why, as a code.
    reason = models.TextField(default="")
    # In the original's own statistic.
    figure_ns = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"rerun {self.run_id}"


class ReviewedFile(models.Model):
    """A file that did not come from upstream, and that a moderator has read."""

    class Role(models.TextChoices):
        PROBLEM = "problem"
        CANDIDATE = "candidate"

    digest = models.CharField(max_length=71)
    role = models.TextField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "role"], name="file_reviewed_once")]

    def __str__(self) -> str:
        return f"{self.role} {self.digest}"


class RecordedTensor(models.Model):
    """The raw values of an input that a workload does not draw at random."""

    digest = models.CharField(primary_key=True, max_length=DIGEST_LENGTH)
    size = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest


class TensorPart(models.Model):
    """In the order of their ids. Neither a download nor a backup then holds a whole tensor in memory."""

    tensor = models.ForeignKey(RecordedTensor, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"part {self.id}"


class RecordedInput(models.Model):
    """Which tensor an input of a workload is. The workload's manifest says only that it was recorded."""

    # By digest.
    workload = models.CharField(max_length=DIGEST_LENGTH)
    name = models.TextField()
    tensor = models.ForeignKey(RecordedTensor, models.PROTECT, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["workload", "name"], name="input_recorded_once")]

    def __str__(self) -> str:
        return f"{self.name} of {self.workload}"
