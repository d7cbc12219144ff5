"""A wish to measure a run again, and the verdict that comes of it."""

from typing import Self
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reruns.models.runners import Runner
from runs.manifests.runner_result import FIRST_KIND
from runs.models import Run


class JobQuerySet(models.QuerySet["Job"]):
    def open(self) -> Self:
        return self.filter(ended_at=None)

    def leased(self) -> Self:
        """Those that a runner has been given."""
        return self.open().filter(state__in=[Job.State.ASSIGNED, Job.State.RUNNING])

    def with_runs(self) -> Self:
        return self.select_related("run__operation", "run__implementation", "runner")

    def end(self, state: str, remark: str = "") -> int:
        """Like `requeue`, it returns how many were still there to change."""
        return self.update(state=state, ended_at=timezone.now(), remark=remark)

    def requeue(self, **columns: str) -> int:
        return self.update(state=Job.State.WAITING, runner=None, lease_until=None, **columns)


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
