"""Asking for a rerun: as a user, or by the schedule."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.limits import Limit
from accounts.models import User
from reruns.jobs.moderator_mail import mail_request
from reruns.kinds.plans import MAY_BE_RERUN, obstacle, plan_for
from reruns.models import Job, Runner
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import Run
from runs.policy.evidence import FRESH_FOR

REQUESTS_PER_USER = Limit("rerun requests", 10, timedelta(days=1), "You can request {uses} reruns a day.")
# The schedule leaves a run alone for this long after any job for it, however that ended.
_PAUSE_AFTER_A_JOB = timedelta(days=30)


class CannotRerun(Exception):
    pass


@transaction.atomic
def request_rerun(user: User, run: Run, motive: str) -> tuple[Job, bool]:
    """The run's open job, and whether this request opened it."""
    audit.require_good_standing(user)
    if why_not := obstacle(run, needs_approval=False):
        raise CannotRerun(why_not)
    job, is_new = open_job(run, origin=Job.Origin.REQUEST, state=Job.State.REQUESTED, requester=user, motive=motive)
    if is_new:
        REQUESTS_PER_USER.spend(user.id)
        mail_request(job)
    return job, is_new


@transaction.atomic
def queue_by_schedule() -> None:
    recent = Job.objects.filter(origin=Job.Origin.SCHEDULE, created_at__gt=timezone.now() - timedelta(days=1))
    budget = settings.RERUNS_PER_DAY - recent.count()
    for run in _leaders_to_rerun().iterator(chunk_size=100):
        if budget <= 0:
            break
        if not obstacle(run):
            _, is_new = open_job(run, origin=Job.Origin.SCHEDULE, state=Job.State.WAITING)
            if is_new:
                budget -= 1


def _leaders_to_rerun() -> QuerySet[Run]:
    """Disputed first, then the oldest. Only on hardware that a runner has, or the queue would fill for nothing."""
    now = timezone.now()
    stale = Q(observed_at__lt=now - FRESH_FOR) & ~Q(confirmed_at__gte=now - FRESH_FOR)
    tried = Job.objects.filter(Q(ended_at=None) | Q(ended_at__gt=now - _PAUSE_AFTER_A_JOB), run=OuterRef("pk"))
    return (
        Run.objects.with_manifests()
        .filter(stale | Q(is_disputed=True), MAY_BE_RERUN, rank=1)
        .filter(group__environment__model_key__in=Runner.objects.enrolled().values("model_key"))
        .exclude(source=RERUN_SOURCE)
        .exclude(Exists(tried))
        .annotate(was_tried=Exists(Job.objects.filter(run=OuterRef("pk"))))
        .order_by("-is_disputed", "was_tried", "id")
    )


def open_job(run: Run, **fields: object) -> tuple[Job, bool]:
    machine, plan = run.group.environment, plan_for(run)
    defaults = {"hardware": machine.gpu.removeprefix("NVIDIA "), "model_key": machine.model_key, **fields}
    if plan:
        defaults["kind"] = plan.kind.name
    return Job.objects.get_or_create(run=run, ended_at=None, defaults=defaults)
