"""A user's result becomes a note on the run. It is judged as a rerun would be, and counts for nothing but itself."""

from datetime import datetime
from typing import Any

from accounts.models import User
from attestations.comparisons import COMPARISONS
from attestations.models import Note
from attestations.notes import add_note
from reruns.results import verdicts
from reruns.results.signed import Payload, Terms
from runs.manifests.notes import MAX_RESULT_BYTES, Comparison, NoteMeasurement
from runs.manifests.parse import ManifestError, parse_part
from runs.manifests.runner_result import Result
from runs.models import Run
from sources.kit.dates import is_in_future
from sources.readers.runner_result import cleaned
from sources.readers.runner_result.entries import SAYS_NOTHING_OF_THE_CODE

MIN_SAMPLES, MAX_SAMPLES = 10, 1000
_DEFAULT_WORDS = "Measured with kernelindex-runner reproduce."
# The time limit is the user's own.
_SAYS_NOTHING_OF_THE_RUN = (*SAYS_NOTHING_OF_THE_CODE, "timeout")
_COMPARISON_BY_VERDICT: dict[str, Comparison] = {
    verdicts.CONFIRMED: "within_band",
    verdicts.NOT_REPRODUCED: "outside_band",
    verdicts.DIFFERS: "unlike_software",
    verdicts.FAILED: "failed",
    verdicts.INCONCLUSIVE: "inconclusive",
}


def add_reproduction(author: User, run: Run, terms: Terms, sent: Any, *, body: str, evidence_url: str) -> Note:
    """Raises ManifestError for a result that is not one of this run, and whatever `add_note` raises."""
    result = _without_the_device_id(parse_part(Result, cleaned(sent, is_upload=False)))
    _check(result, run, terms)
    judgement = verdicts.judge(run.to_entry(), Payload(job=terms, result=result), code_was_read=True)
    is_elsewhere = judgement.reason == "other_hardware"
    comparison = "other_hardware" if is_elsewhere else _COMPARISON_BY_VERDICT[judgement.verdict]
    return add_note(
        author,
        run,
        kind=COMPARISONS[comparison].kind,
        body=body or _DEFAULT_WORDS,
        evidence_url=evidence_url,
        environment=_summary(result),
        observed_ns=judgement.figure_ns or None,
        measurement=NoteMeasurement(comparison=comparison, result=result),
    )


def _without_the_device_id(result: Result) -> Result:
    """It would tie an account to a machine, and nothing is ranked by it here."""
    return result.model_copy(update={"device": result.device.model_copy(update={"uuid": "not published"})})


def _check(result: Result, run: Run, terms: Terms) -> None:
    if difference := _difference(result, terms):
        raise ManifestError(f"it is not of this run: its {difference} is another")
    if result.status in _SAYS_NOTHING_OF_THE_RUN:
        raise ManifestError(f"it ended as {result.status}, which says nothing about the run")
    if result.interpreted:
        raise ManifestError("it ran under Triton's interpreter, and so was not timed")
    if result.is_timed and not MIN_SAMPLES <= len(result.samples_ns) <= MAX_SAMPLES:
        raise ManifestError(f"it has {len(result.samples_ns):,} samples, and needs {MIN_SAMPLES} to {MAX_SAMPLES:,}")
    if len(result.without_source_text()) > MAX_RESULT_BYTES:
        raise ManifestError(f"it is larger than {MAX_RESULT_BYTES:,} bytes without its source text")
    measured_at = datetime.fromisoformat(result.measured_at)
    if is_in_future(measured_at):
        raise ManifestError("it is dated in the future")
    if measured_at == run.observed_at:
        raise ManifestError("it is the run's own result")


def _difference(result: Result, terms: Terms) -> str | None:
    code, how = result.implementation, result.protocol
    done_and_asked = {
        "problem": (result.problem.digest, terms.problem.digest),
        "code": (code.candidate and code.candidate.digest, terms.candidate and terms.candidate.digest),
        "workload": (result.setup, terms.setup),
        "compile mode": (code.compile_mode, terms.compile_mode),
        "precision": (how.cast_to, terms.cast_to),
        "use of TF32": ((how.tf32_matmul, how.tf32_cudnn), (terms.tf32_matmul, terms.tf32_cudnn)),
    }
    return next((name for name, (done, asked) in done_and_asked.items() if done != asked), None)


def _summary(result: Result) -> str:
    software = result.software
    versions = {"PyTorch": software.torch, "CUDA": software.cuda, "driver": software.driver}
    return " · ".join([result.device.name, *(f"{name} {value}" for name, value in versions.items() if value)])[:200]
