"""What a rerun says about its original, as codes and figures. Nothing here touches the database."""

from collections.abc import Sequence
from dataclasses import dataclass

from reruns.results.methods import QUEUED_TIMER, WAITING_TIMER, is_timed_differently
from reruns.results.signed import Host, Payload
from runs.manifests.entry import Entry
from runs.manifests.environment import EnvironmentBody
from runs.manifests.run import Timing
from runs.manifests.runner_result import Result
from runs.vocabulary.gpus import model_key
from sources.readers.runner_result.entries import SAYS_NOTHING_OF_THE_CODE, environment_of, hardware_of, summarise
from sources.readers.runner_result.subjects import has_precision_of

CONFIRMED = "confirmed"
DIFFERS = "differs"
NOT_REPRODUCED = "not_reproduced"
FAILED = "failed"
INCONCLUSIVE = "inconclusive"
OPENS_A_REPORT = (NOT_REPRODUCED, FAILED)
# The reason of an inconclusive rerun that waits for a moderator.
CODE_NOT_READ = "code_not_read"

_NOT_THE_RUNS_FAULT = (*SAYS_NOTHING_OF_THE_CODE, "incomplete_evidence")


@dataclass(frozen=True)
class Judgement:
    verdict: str
    # A code, which reruns.display.explanations puts into words.
    reason: str
    figure_ns: int | None


def judge(original: Entry, rerun: Payload, *, code_was_read: bool) -> Judgement:
    terms, result = rerun.job, rerun.result
    claimed = claimed_ns(original)
    figure = statistic_of(result.samples_ns, original.statistic) if result.is_timed else None
    if reason := _why_unfit(original, result):
        return Judgement(INCONCLUSIVE, reason, figure)
    if result.status != "passed":
        return Judgement(FAILED, "did_not_pass", None)
    if reason := _why_unsteady(result, terms.drift_percent):
        return Judgement(INCONCLUSIVE, reason, figure)
    if not (figure and claimed):
        return Judgement(INCONCLUSIVE, "no_figures", figure)
    if not is_within_band(figure, claimed, terms.band_percent):
        if version_differences(original, result) or host_differences(rerun) or is_timed_differently(original, result):
            return Judgement(DIFFERS, "outside_band_and_unlike", figure)
        if result.protocol.timer == WAITING_TIMER and max(figure, claimed) < terms.short_kernel_ns:
            return Judgement(DIFFERS, "too_short_for_timer", figure)
        return Judgement(NOT_REPRODUCED, "outside_band", figure)
    if rests_on_the_candidate(rerun) and not code_was_read:
        return Judgement(INCONCLUSIVE, CODE_NOT_READ, figure)
    return Judgement(CONFIRMED, "within_band", figure)


def is_within_band(measured: float, claimed: float, band_percent: int) -> bool:
    return abs(measured - claimed) * 100 <= claimed * band_percent


def rests_on_the_candidate(rerun: Payload) -> bool:
    """Whether the code could have made its times up: it could read the signing key, or no other clock saw them."""
    result = rerun.result
    outside_clock_agrees = result.supervisor and result.supervisor.confirms_samples
    return rerun.job.candidate is not None and (result.protocol.sandbox == "none" or not outside_clock_agrees)


def statistic_of(samples_ns: Sequence[int], statistic: str) -> int | None:
    return Timing(primary_statistic=statistic, latency_ns=summarise(samples_ns)).primary_ns if samples_ns else None


def claimed_ns(original: Entry) -> int | None:
    return original.run.spec.timing.primary_ns if original.run.spec.timing else None


def version_differences(original: Entry, result: Result) -> dict[str, tuple[str | None, str]]:
    """The original's version, if known, and the rerun's, for each piece of software where they differ."""
    theirs, ours = _versions(original.environment.spec), _versions(environment_of(result).spec)
    return {name: (theirs[name], version) for name, version in ours.items() if version and theirs[name] != version}


def host_differences(rerun: Payload) -> dict[str, tuple[str, str]]:
    """Where both are known. A GPU slows down at a lower power limit, and waits longer for a slower CPU's launches."""
    if rerun.job.host is None:
        return {}
    theirs, ours = _host_facts(rerun.job.host), _host_facts(Host.of(rerun.result))
    return {name: (theirs[name], fact) for name, fact in ours.items() if theirs.get(name, fact) != fact}


def _host_facts(host: Host) -> dict[str, str]:
    facts = {
        "the CPU": host.cpu,
        "the power limit": f"{host.power_limit_watts:g} W" if host.power_limit_watts else None,
    }
    return {name: fact for name, fact in facts.items() if fact}


def _versions(environment: EnvironmentBody) -> dict[str, str | None]:
    software, libraries = environment.software, environment.software.libraries or {}
    return {
        "PyTorch": software.framework.version if software.framework else None,
        "the driver": software.driver,
        "CUDA": software.cuda_toolkit,
        "cuDNN": libraries.get("cudnn"),
        "Triton": libraries.get("triton"),
    }


def _why_unfit(original: Entry, result: Result) -> str | None:
    if model_key(original.environment.spec.hardware) != model_key(hardware_of(result.device)):
        return "other_hardware"
    if result.interpreted:
        return "interpreted"
    if result.status in _NOT_THE_RUNS_FAULT:
        return result.status
    if reason := _why_unfair(original, result):
        return reason
    if result.inputs and not has_precision_of(result, original.workload):
        return "other_precision"
    return None


def _why_unfair(original: Entry, result: Result) -> str | None:
    """To code that was written for other software, or for another benchmark's harness."""
    if result.setup and result.status == "policy_violation":
        return "other_rules"
    did_not_run = result.status in ("compile_error", "runtime_error")
    if did_not_run and version_differences(original, result).keys() & {"PyTorch", "Triton", "CUDA"}:
        return "other_software"
    return None


def _why_unsteady(result: Result, drift_percent: int) -> str | None:
    if result.device.kind == "cuda" and result.protocol.timer not in (QUEUED_TIMER, WAITING_TIMER):
        return "host_clock"
    if result.calibration is None:
        return "no_calibration"
    if result.calibration.drift_percent > drift_percent:
        return "calibration_drifted"
    return None
