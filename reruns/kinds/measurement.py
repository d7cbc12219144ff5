"""What a runner is told to measure for a run, with or without a job."""

from dataclasses import dataclass

from django.conf import settings

from reruns.kinds.base import device_for, must_read_all_inputs
from reruns.kinds.plans import code_obstacle, missing_files, plan_for, recorded_tensors
from reruns.results.signed import Host, Terms
from runs.manifests.provenance import RERUN_SOURCE
from runs.manifests.runner_result import File, Precision, Result
from runs.models import Artifact, Run
from runs.vocabulary.gpus import find_gpu

# The site's, whatever the run was first checked with.
TOLERANCES: dict[Precision, float] = {"fp32": 1e-4, "fp16": 1e-2, "bf16": 1e-2}
WARMUPS, SAMPLES = 10, 100
# The timer of runners before 0.2 adds tens of microseconds of the host's, which can exceed the band below this.
SHORT_KERNEL_NS = 1_000_000
# For terms that belong to no job.
_NO_JOB = "00000000-0000-0000-0000-000000000000"


@dataclass(frozen=True)
class Measurement:
    # `terms.setup.tensors` has the digests of the recorded inputs, which are fetched from the route `tensor`.
    terms: Terms
    # By digest.
    texts: dict[str, str]


def why_not_measurable(run: Run) -> str:
    """Only what stands in the way of running its code. A run that is superseded or unapproved can be measured."""
    return code_obstacle(run) or missing_files([run]).get(run.id, "")


def authors_result(run: Run) -> Result | None:
    """For a run that its author measured with the runner."""
    if not (run.group.is_strict and run.logs_file_id) or run.source_id == RERUN_SOURCE:
        return None
    file = Artifact.objects.available().filter(digest=run.logs_file_id).first()
    try:
        return Result.model_validate_json(file.data) if file else None
    except ValueError:
        return None


def measurement_for(run: Run, *, job_id: str = _NO_JOB, nonce: str = "") -> Measurement:
    """For a run that is measurable."""
    plan = plan_for(run)
    assert plan
    device = device_for(run)
    gpu = find_gpu(run.group.environment.gpu) if device == "cuda" else None
    peak_gigabytes = gpu.peak_gigabytes_per_second if gpu else None
    stored = recorded_tensors([run])[run.id] if plan.recorded_inputs else {}
    first_result = authors_result(run)
    terms = Terms(
        id=job_id,
        nonce=nonce,
        run=run.digest,
        device=device,
        problem=File(file_name="problem.py", digest=plan.problem),
        candidate=File(file_name="candidate.py", digest=plan.candidate) if plan.candidate else None,
        compile_mode=plan.compile_mode,
        cast_to=plan.cast_to,
        tolerances={dtype: max(own, TOLERANCES[plan.accurate_to]) for dtype, own in TOLERANCES.items()},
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
        host=Host.of(first_result) if first_result else None,
        setup=plan.kind.setup_for(run, stored),
    )
    files = Artifact.objects.available().filter(digest__in=plan.files)
    return Measurement(terms, {file.digest: file.data.decode(errors="replace") for file in files})
