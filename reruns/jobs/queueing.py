"""Asking for a rerun: as a user, as a moderator, or by the schedule."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts import audit
from accounts.admin_tools import Outcome
from accounts.limits import Limit
from accounts.models import User
from reruns.jobs.dispatch import ask_for_dispatch
from reruns.kinds.pytorch_module import INTERFACES, obstacle, plan_for
from reruns.models import Job, Rerun, ReviewedFile, Runner
from reruns.results.linking import judge_again
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import Run
from runs.policy.evidence import FRESH_FOR
from runs.transactions import writing

REQUESTS_PER_USER = Limit("rerun requests", 10, timedelta(days=1), "You can request {uses} reruns a day.")
# The schedule leaves a run alone for this long after any job for it, however that ended.
_REST = timedelta(days=30)


class CannotRerun(Exception):
    pass


@transaction.atomic
def request_rerun(user: User, run: Run, motive: str) -> bool:
    """False if a rerun is on its way already."""
    audit.require_good_standing(user)
    if why_not := obstacle(run, needs_approval=False):
        raise CannotRerun(why_not)
    _, is_new = _open_job(run, origin=Job.Origin.REQUEST, state=Job.State.REQUESTED, requester=user, motive=motive)
    if is_new:
        REQUESTS_PER_USER.spend(user.id)
    return is_new


@transaction.atomic
def queue_reruns(actor: User, runs: Iterable[Run], reason: str, *, approve_problems: bool = False) -> Outcome:
    """A run that someone has requested has that request approved."""
    audit.require(actor, "reruns.queue_job")
    queued, refusals = [], []
    for run in runs:
        if approve_problems and (plan := plan_for(run)):
            _mark_reviewed(actor, plan.problem, ReviewedFile.Role.PROBLEM, reason)
        if why_not := obstacle(run):
            refusals.append(f"{run.operation.title} · {run.implementation.title} cannot be rerun. {why_not}")
            continue
        job, is_new = _open_job(run, origin=Job.Origin.MODERATOR, state=Job.State.WAITING)
        if is_new or Job.objects.filter(id=job.id, state=Job.State.REQUESTED).update(state=Job.State.WAITING):
            queued.append(job.id)
    audit.record(actor, "queued", Job, queued, reason)
    ask_for_dispatch()
    return Outcome(len(queued), refusals)


@transaction.atomic
def decline_jobs(actor: User, jobs: Iterable[Job], reason: str) -> int:
    audit.require(actor, "reruns.queue_job")
    end = {"state": Job.State.DECLINED, "ended_at": timezone.now(), "remark": reason}
    declined = [job.id for job in jobs if Job.objects.open().filter(id=job.id).update(**end)]
    audit.record(actor, "declined", Job, declined, reason)
    return len(declined)


def mark_code_read(actor: User, runs: Iterable[Run], reason: str) -> int:
    audit.require(actor, "reruns.queue_job")
    with writing():
        digests = [plan.candidate for run in runs if (plan := plan_for(run)) and plan.candidate]
        new = [digest for digest in digests if _mark_reviewed(actor, digest, ReviewedFile.Role.CANDIDATE, reason)]
        judge_again(Rerun.objects.filter(original__implementation__source_file__in=new))
    return len(new)


@transaction.atomic
def queue_by_schedule() -> None:
    recent = Job.objects.filter(origin=Job.Origin.SCHEDULE, created_at__gt=timezone.now() - timedelta(days=1))
    budget = settings.RERUNS_PER_DAY - recent.count()
    for run in _leaders_in_need().iterator(chunk_size=100):
        if budget <= 0:
            break
        if not obstacle(run):
            budget -= _open_job(run, origin=Job.Origin.SCHEDULE, state=Job.State.WAITING)[1]


def _leaders_in_need() -> QuerySet[Run]:
    """Disputed first, then the oldest. Only on hardware that a runner has, or the queue would fill for nothing."""
    now = timezone.now()
    stale = Q(observed_at__lt=now - FRESH_FOR) & ~Q(confirmed_at__gte=now - FRESH_FOR)
    tried = Job.objects.filter(Q(ended_at=None) | Q(ended_at__gt=now - _REST), run=OuterRef("pk"))
    return (
        Run.objects.with_manifests()
        .filter(stale | Q(is_disputed=True), rank=1, implementation__interface__in=INTERFACES)
        .filter(group__environment__model_key__in=Runner.objects.enrolled().values("model_key"))
        .exclude(source=RERUN_SOURCE)
        .exclude(Exists(tried))
        .annotate(was_tried=Exists(Job.objects.filter(run=OuterRef("pk"))))
        .order_by("-is_disputed", "was_tried", "id")
    )


def _open_job(run: Run, **fields: object) -> tuple[Job, bool]:
    machine = run.group.environment
    defaults = {"hardware": machine.gpu.removeprefix("NVIDIA "), "model_key": machine.model_key, **fields}
    return Job.objects.get_or_create(run=run, ended_at=None, defaults=defaults)


def _mark_reviewed(actor: User, digest: str, role: str, reason: str) -> bool:
    _, is_new = ReviewedFile.objects.get_or_create(digest=digest, role=role)
    if is_new:
        audit.record(actor, f"read as a {role}", ReviewedFile, [digest], reason)
    return is_new
