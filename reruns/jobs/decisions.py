"""What moderators decide about reruns. Each decision is one catalog write, so that two of them take turns."""

from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet

from accounts import audit
from accounts.action_results import ActionResult, decide_each
from accounts.models import User
from accounts.parties import Refused
from attestations.own_cases import refuse_or_disclose
from reruns.jobs.dispatch import ask_for_dispatch
from reruns.jobs.queueing import open_job
from reruns.kinds.plans import NO_SOURCE, is_approved, obstacle, plan_for
from reruns.models import Job, Rerun, ReviewedFile, Runner
from reruns.results.linking import judge_reruns
from reruns.results.verdicts import CODE_NOT_READ
from runs.catalog.transactions import writing
from runs.models import Artifact, Run

QUEUE_JOB = "reruns.queue_job"


def queue_reruns(actor: User, runs: Iterable[Run], reason: str, *, approve_problems: bool = False) -> ActionResult:
    """A run that someone has requested has that request approved."""
    audit.require(actor, QUEUE_JOB)
    runs = list(runs)

    @writing()
    def queue(run: Run) -> bool:
        job, _ = open_job(run, origin=Job.Origin.MODERATOR, state=Job.State.REQUESTED)
        return _approve(actor, job, reason, approve_problems)

    result = decide_each(runs, queue, lambda run: f"{run.title} was not queued.")
    return _with_missing_runners(result, runs)


def approve_jobs(actor: User, jobs: Iterable[Job], reason: str, *, approve_problems: bool = False) -> ActionResult:
    audit.require(actor, QUEUE_JOB)
    jobs = list(jobs)

    @writing()
    def approve(job: Job) -> bool:
        return _approve(actor, job, reason, approve_problems)

    result = decide_each(jobs, approve, lambda job: f"{job} was not queued.")
    return _with_missing_runners(result, [job.run for job in jobs])


def _approve(actor: User, job: Job, reason: str, approve_problem: bool) -> bool:
    if not Job.objects.filter(id=job.id, state=Job.State.REQUESTED).update(state=Job.State.WAITING):
        return False
    # Read again, since it may have been retracted after the moderator chose it.
    run = Run.objects.with_manifests().get(id=job.run_id)
    if why_not := obstacle(run, needs_approval=not approve_problem):
        raise Refused(f"It cannot be rerun. {why_not}")
    if (plan := plan_for(run)) and not is_approved(run, plan):
        against_it = Run.objects.filter(group__workload__revision__reference_file=plan.problem)
        refuse_or_disclose(actor, QUEUE_JOB, "Its problem was approved for reruns", _original_ids(against_it))
        _mark_reviewed(actor, plan.problem, ReviewedFile.Role.PROBLEM, reason)
    refuse_or_disclose(actor, QUEUE_JOB, "A rerun was queued", [run.id], sender_id=job.requester_id)
    audit.log(actor, "queued", Job, [job.id], reason)
    ask_for_dispatch()
    return True


def _with_missing_runners(result: ActionResult, runs: list[Run]) -> ActionResult:
    working = Runner.objects.working().values("model_key")
    unserved = Job.objects.filter(state=Job.State.WAITING).exclude(model_key__in=working)
    chosen = {run.id for run in runs}
    missing = {hardware for run_id, hardware in unserved.values_list("run", "hardware") if run_id in chosen}
    return replace(
        result, remarks=[f"No {name} runner is enrolled. Its jobs wait until one is." for name in sorted(missing)]
    )


def decline_jobs(actor: User, jobs: Iterable[Job], reason: str) -> ActionResult:
    audit.require(actor, QUEUE_JOB)

    @writing()
    def decline(job: Job) -> bool:
        if not Job.objects.open().filter(id=job.id).end(Job.State.DECLINED, reason):
            return False
        refuse_or_disclose(actor, QUEUE_JOB, "A rerun was declined", [job.run_id], sender_id=job.requester_id)
        audit.log(actor, "declined", Job, [job.id], reason)
        return True

    return decide_each(jobs, decline, lambda job: f"{job} was not declined.")


def mark_code_read(actor: User, runs: Iterable[Run], reason: str) -> ActionResult:
    audit.require(actor, QUEUE_JOB)

    @writing()
    def mark(run: Run) -> bool:
        plan = plan_for(run)
        if not (plan and plan.candidate):
            raise Refused("It has no candidate.")
        if not Artifact.objects.available().filter(digest=plan.candidate).exists():
            raise Refused(NO_SOURCE)
        if not _mark_reviewed(actor, plan.candidate, ReviewedFile.Role.CANDIDATE, reason):
            return False
        # A file is read for every run that has it.
        with_it = Run.objects.filter(implementation__source_file=plan.candidate)
        refuse_or_disclose(actor, QUEUE_JOB, "Its code was marked as read", _original_ids(with_it))
        judge_reruns(Run.objects.filter(as_rerun__original__in=with_it))
        return True

    return decide_each(runs, mark, lambda run: f"{run.title} was not marked as read.")


def with_unread_code(runs: QuerySet[Run]) -> QuerySet[Run]:
    """Those with a rerun that would count once a moderator had read their code."""
    waiting = Rerun.objects.filter(reason=CODE_NOT_READ, run__is_retracted=False, runner__revoked_at=None)
    return runs.filter(id__in=Run.objects.listed().filter(id__in=waiting.values("original")))


def _mark_reviewed(actor: User, digest: str, role: str, reason: str) -> bool:
    _, is_new = ReviewedFile.objects.get_or_create(digest=digest, role=role)
    if is_new:
        audit.log(actor, f"read as a {role}", ReviewedFile, [digest], reason)
    return is_new


def _original_ids(runs: QuerySet[Run]) -> list[UUID]:
    return list(runs.filter(as_rerun=None).values_list("id", flat=True))
