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
from reruns.jobs.priorities import leaders_to_check
from reruns.kinds.plans import obstacle, plan_for
from reruns.models import Job, Rerun, Runner
from runs.models import Run
from runs.models.run_queries import MANIFEST_RELATIONS

REQUESTS_PER_USER = Limit("rerun requests", 10, timedelta(days=1), "You can request {uses} reruns a day.")
# The schedule leaves a run alone for this long after a job for it.
_PAUSE_AFTER_A_JOB = timedelta(days=30)
# The run has not had its turn, and the machine may have been mended since.
_PAUSE_AFTER_A_RUNNERS_FAULT = timedelta(days=3)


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
    runners = list(Runner.objects.working())
    if budget <= 0 or not runners:
        return
    for run in _leaders_to_rerun(runners).iterator(chunk_size=100):
        # Only what some runner can take, or the queue would fill for nothing.
        if any(_can_take(runner, run) for runner in runners) and not obstacle(run):
            _, is_new = open_job(run, origin=Job.Origin.SCHEDULE, state=Job.State.WAITING)
            if is_new:
                budget -= 1
        if budget == 0:
            break


def _leaders_to_rerun(runners: list[Runner]) -> QuerySet[Run]:
    now = timezone.now()
    faults = Rerun.objects.filter(reason="runner_fault", original=OuterRef("run"))
    met_a_fault = Exists(faults.filter(run__observed_at__gte=OuterRef("created_at")))
    is_recent = (
        Q(ended_at=None)
        | Q(ended_at__gt=now - _PAUSE_AFTER_A_RUNNERS_FAULT)
        | (Q(ended_at__gt=now - _PAUSE_AFTER_A_JOB) & ~met_a_fault)
    )
    return (
        leaders_to_check()
        .filter(group__environment__model_key__in={runner.model_key for runner in runners})
        .exclude(Exists(Job.objects.filter(is_recent, run=OuterRef("pk"))))
        .select_related(*MANIFEST_RELATIONS)
    )


def _can_take(runner: Runner, run: Run) -> bool:
    if runner.model_key != run.group.environment.model_key or runner.is_party_to(run):
        return False
    plan = plan_for(run)
    return plan is not None and plan.kind.name in runner.kinds


def open_job(run: Run, **fields: object) -> tuple[Job, bool]:
    machine, plan = run.group.environment, plan_for(run)
    defaults = {"hardware": machine.gpu.removeprefix("NVIDIA "), "model_key": machine.model_key, **fields}
    if plan:
        defaults["kind"] = plan.kind.name
    return Job.objects.get_or_create(run=run, ended_at=None, defaults=defaults)
