"""What a rerun says about its original. Nothing here touches the database."""

from dataclasses import dataclass

from reruns.results.signed import Payload
from runs.display.formatting import format_latency
from runs.manifests.entry import Entry
from runs.manifests.environment import EnvironmentBody
from runs.manifests.run import Timing
from runs.manifests.runner_result import Result
from runs.manifests.scope import unscoped_notes
from runs.policy.gpus import model_key
from runs.policy.ranking import is_strict
from sources.readers.runner_result.entries import environment_of, protocol_of
from sources.readers.runner_result.samples import summarise
from sources.readers.runner_result.subjects import has_precision_of

CONFIRMED = "confirmed"
DIFFERS = "differs"
NOT_REPRODUCED = "not_reproduced"
FAILED = "failed"
INCONCLUSIVE = "inconclusive"
OPENS_A_REPORT = (NOT_REPRODUCED, FAILED)

_NOT_THE_RUNS_FAULT = {
    "resource_exceeded": "The job did not fit on this runner.",
    "invalid_reference": "The problem itself did not run on this runner.",
    "runner_fault": "The runner had a fault of its own.",
    "incomplete_evidence": "Its correctness could not be checked.",
}


@dataclass(frozen=True)
class Judgement:
    verdict: str
    explanation: str
    figure_ns: int | None


def judge(original: Entry, rerun: Payload, *, code_was_read: bool) -> Judgement:
    terms, result = rerun.job, rerun.result
    claimed = original.run.spec.timing.primary_ns if original.run.spec.timing else None
    figure = _figure(result, original.statistic)
    if doubt := _unfit(original, result):
        return Judgement(INCONCLUSIVE, doubt, figure)
    if result.status != "passed":
        return Judgement(FAILED, result.cause or f"It ended with {result.status.replace('_', ' ')}.", None)
    if doubt := _unsteady(result, terms.drift_percent):
        return Judgement(INCONCLUSIVE, doubt, figure)
    if not (figure and claimed):
        return Judgement(INCONCLUSIVE, f"There are no two figures of the {original.statistic} to compare.", figure)

    is_within = abs(figure - claimed) * 100 <= claimed * terms.band_percent
    said = (
        f"Its {original.statistic}, {format_latency(figure)}, is {'within' if is_within else 'not within'} "
        f"{terms.band_percent}% of the published {format_latency(claimed)}."
    )
    if not is_within:
        unlike = differences(original, result)
        why = f" What differs: {'; '.join(unlike)}." if unlike else " Software and protocol were alike."
        return Judgement(DIFFERS if unlike else NOT_REPRODUCED, said + why, figure)
    if terms.candidate and not code_was_read and not (result.supervisor and result.supervisor.bears_out):
        waiting = " The calls are too short for the clock outside the sandbox to bear that out, so it counts once a"
        return Judgement(INCONCLUSIVE, f"{said}{waiting} moderator has read the code.", figure)
    return Judgement(CONFIRMED, said, figure)


def differences(original: Entry, result: Result) -> list[str]:
    """In which ways the original's software and cache policy are unknown, or unlike the rerun's."""
    theirs, ours = _versions(original.environment.spec), _versions(environment_of(result).spec)
    found = [
        f"{name} was {theirs.get(name) or 'not recorded'} and is {version} here"
        for name, version in ours.items()
        if version and theirs.get(name) != version
    ]
    protocol = protocol_of(result)
    if not is_strict(original.protocol):
        found.append("it was timed by another harness, whose cache policy is not recorded")
    elif (notes := unscoped_notes(original.protocol)) != unscoped_notes(protocol):
        found.append(f"it was timed with “{notes}”, and here with “{unscoped_notes(protocol)}”")
    return found


def _versions(environment: EnvironmentBody) -> dict[str, str | None]:
    software, libraries = environment.software, environment.software.libraries or {}
    return {
        "PyTorch": software.framework.version if software.framework else None,
        "the driver": software.driver,
        "CUDA": software.cuda_toolkit,
        "cuDNN": libraries.get("cudnn"),
        "Triton": libraries.get("triton"),
    }


def _figure(result: Result, statistic: str) -> int | None:
    if not result.is_timed:
        return None
    return Timing(primary_statistic=statistic, latency_ns=summarise(result.samples_ns)).primary_ns


def _unfit(original: Entry, result: Result) -> str:
    asked, got = original.environment.spec.hardware, result.device.hardware
    if model_key(asked) != model_key(got):
        return f"The runner measured on {got.name}, and the run is from {asked.name}."
    if result.status in _NOT_THE_RUNS_FAULT:
        return f"{_NOT_THE_RUNS_FAULT[result.status]} {result.cause}".strip()
    if result.inputs and not has_precision_of(result, original.workload):
        return f"The problem's inputs were not of the run's precision, {'/'.join(original.workload.spec.dtypes)}."
    return ""


def _unsteady(result: Result, drift_percent: int) -> str:
    if result.device.kind == "cuda" and result.protocol.timer != "cuda_events":
        return "The timer fell back from device events to the host's clock."
    if result.calibration is None:
        return "The runner timed no calibration."
    if (drift := result.calibration.drift_percent) > drift_percent:
        return f"The calibration drifted by {drift:.1f}% during the job; the limit is {drift_percent}%."
    return ""
