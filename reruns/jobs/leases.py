"""A runner takes, renews and gives back the job that it was assigned."""

import secrets
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from reruns.jobs.dispatch import TRIES, ask_for_dispatch, take_back
from reruns.kinds.pytorch_module import must_read_all_inputs, obstacle, plan_for
from reruns.models import Job, Runner
from reruns.refusals import Refusal
from reruns.results.signed import Terms
from runs.manifests.runner_result import File, Precision
from runs.models import Artifact, Run
from runs.vocabulary.gpus import find_gpu

# The site's, whatever the run was first checked with.
TOLERANCES: dict[Precision, float] = {"fp32": 1e-4, "fp16": 1e-2, "bf16": 1e-2}
WARMUPS, SAMPLES = 10, 100
# The timer of runners before 0.2 adds tens of microseconds of the host's, which can exceed the band below this.
SHORT_KERNEL_NS = 1_000_000


def claim(runner: Runner) -> dict[str, Any] | None:
    """The job's terms and files. A runner that asks again has been restarted, and starts its next try."""
    _note_last_seen(runner)
    job = Job.objects.leased().filter(runner=runner).order_by("created_at").first()
    if job is None:
        return None
    this_try = Job.objects.leased().filter(id=job.id, runner=runner, attempts=job.attempts)
    run = Run.objects.with_manifests().get(id=job.run_id)
    if why_not := obstacle(run):
        this_try.update(state=Job.State.ABANDONED, ended_at=timezone.now(), remark=why_not)
        return None
    if job.attempts >= TRIES or job.model_key != runner.model_key:
        take_back(this_try, "Its runner was restarted.")
        return None
    terms = _terms_for(job, run)
    lease = {"lease_until": timezone.now() + settings.RERUN_LEASE, "terms_json": terms.model_dump_json()}
    if not this_try.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, **lease):
        return None
    files = Artifact.objects.filter(digest__in=[file.digest for file in (terms.problem, terms.candidate) if file])
    texts = {file.digest: file.data.decode(errors="replace") for file in files}
    return {"job": terms.model_dump(mode="json", by_alias=True), "files": texts}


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


def still_leased(job: Job) -> Any:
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


def _terms_for(job: Job, run: Run) -> Terms:
    plan = plan_for(run)
    assert plan
    gpu = find_gpu(run.group.environment.gpu) if plan.device == "cuda" else None
    peak_gigabytes = gpu.peak_gigabytes_per_second if gpu else None
    return Terms(
        id=str(job.id),
        nonce=secrets.token_hex(16),
        run=run.digest,
        device=plan.device,
        problem=File(file_name="problem.py", digest=plan.problem),
        candidate=File(file_name="candidate.py", digest=plan.candidate) if plan.candidate else None,
        compile_mode=plan.compile_mode,
        cast_to=plan.cast_to,
        tolerances=TOLERANCES,
        # PyTorch's defaults.
        tf32_matmul=False,
        tf32_cudnn=True,
        warmups=WARMUPS,
        samples=SAMPLES,
        time_limit_seconds=settings.RERUN_TIME_LIMIT.total_seconds(),
        lease_seconds=settings.RERUN_LEASE.total_seconds(),
        peak_bytes_per_second=peak_gigabytes * 10**9 if peak_gigabytes else None,
        reads_all_inputs=must_read_all_inputs(run),
        band_percent=settings.RERUN_BAND_PERCENT,
        drift_percent=settings.RERUN_DRIFT_PERCENT,
        short_kernel_ns=SHORT_KERNEL_NS,
    )
