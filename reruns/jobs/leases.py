"""A runner takes, renews and gives back the job that it was assigned."""

import secrets
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from reruns.jobs.dispatch import TRIES, ask_for_dispatch, take_back
from reruns.kinds.measurement import measurement_for
from reruns.kinds.plans import obstacle
from reruns.models import Job, Runner
from reruns.models.jobs import JobQuerySet
from reruns.refusals import Refusal
from reruns.results.signed import Terms
from runs.models import Run


def claim(runner: Runner) -> dict[str, Any] | None:
    """The job's terms and files. A runner that asks again has been restarted, and starts its next try."""
    _note_last_seen(runner)
    job = Job.objects.leased().filter(runner=runner).order_by("created_at").first()
    if job is None:
        return None
    this_try = Job.objects.leased().filter(id=job.id, runner=runner, attempts=job.attempts)
    run = Run.objects.with_manifests().get(id=job.run_id)
    if why_not := obstacle(run):
        this_try.end(Job.State.ABANDONED, why_not)
        return None
    if job.attempts >= TRIES or job.model_key != runner.model_key or job.kind not in runner.kinds:
        take_back(this_try, "Its runner was restarted.")
        return None
    measurement = measurement_for(run, job_id=str(job.id), nonce=secrets.token_hex(16))
    terms = measurement.terms
    lease = {"lease_until": timezone.now() + settings.RERUN_LEASE, "terms_json": terms.model_dump_json()}
    if not this_try.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, **lease):
        return None
    return {"job": terms.model_dump(mode="json", by_alias=True), "files": measurement.texts}


def leased_job(runner: Runner, job_id: UUID | str, nonce: str) -> Job:
    job = Job.objects.filter(id=job_id).first()
    if job is None or job.ended_at:
        raise Refusal(409, "job_ended", "There is no such job, or it has ended.")
    if job.runner_id not in (None, runner.id):
        raise Refusal(409, "not_your_job", "This job is another runner's.")
    if job.state != Job.State.RUNNING or not job.lease_until or job.lease_until < timezone.now():
        raise Refusal(409, "lease_expired", "The lease on this job has expired.")
    if Terms.model_validate_json(job.terms_json).nonce != nonce:
        raise Refusal(409, "stale_nonce", "This is not the one-time value of the job's current lease.")
    return job


def still_leased(job: Job) -> JobQuerySet:
    """The job's row, unless someone has ended or taken back this lease since it was read."""
    return Job.objects.filter(id=job.id, state=Job.State.RUNNING, terms_json=job.terms_json)


def renew(runner: Runner, job_id: UUID, nonce: str) -> None:
    if not still_leased(leased_job(runner, job_id, nonce)).update(lease_until=timezone.now() + settings.RERUN_LEASE):
        raise just_ended()
    _note_last_seen(runner)


def release(runner: Runner, job_id: UUID, nonce: str, cause: str) -> None:
    if not take_back(still_leased(leased_job(runner, job_id, nonce)), f"{runner.name} gave it back: {cause}"):
        raise just_ended()
    ask_for_dispatch()


def just_ended() -> Refusal:
    return Refusal(409, "job_ended", "The job has just been ended or taken back.")


def _note_last_seen(runner: Runner) -> None:
    Runner.objects.filter(id=runner.id).update(last_seen_at=timezone.now())
