"""A verdict's reason in words. None of them is stored, so any may be reworded."""

from reruns.models import Rerun
from reruns.results.signed import Payload
from reruns.results.verdicts import claimed_ns, is_timed_differently, version_differences
from runs.display.formatting import format_latency
from runs.manifests.entry import Entry
from runs.manifests.runner_result import Result
from runs.manifests.scope import unscoped_notes
from runs.policy.ranking import is_strict
from sources.readers.runner_result.entries import hardware_of, protocol_of

_WITHIN = "Its {statistic}, {figure}, is within {band}% of the published {claimed}."
_NOT_WITHIN = "Its {statistic}, {figure}, is not within {band}% of the published {claimed}."
SENTENCES = {
    "within_band": _WITHIN,
    "code_not_read": (
        f"{_WITHIN} The calls are too short for the clock outside the sandbox to bear that out, so it counts once a "
        "moderator has read the code."
    ),
    "outside_band": f"{_NOT_WITHIN} Software and protocol were alike.",
    "outside_band_and_unlike": _NOT_WITHIN + " What differs: {differences}.",
    "did_not_pass": "{failure}",
    "other_hardware": "The runner measured on {runners_hardware}, and the run is from {runs_hardware}.",
    "other_precision": "The problem's inputs were not of the run's precision, {dtypes}.",
    "resource_exceeded": "The job did not fit on this runner. {cause}",
    "invalid_reference": "The problem itself did not run on this runner. {cause}",
    "runner_fault": "The runner had a fault of its own. {cause}",
    "incomplete_evidence": "Its correctness could not be checked. {cause}",
    "host_clock": "The timer fell back from device events to the host's clock.",
    "no_calibration": "The runner timed no calibration.",
    "calibration_drifted": "The calibration drifted by {drift:.1f}% during the job; the limit is {drift_limit}%.",
    "no_figures": "There are no two figures of the {statistic} to compare.",
}


def explain_verdict(rerun: Rerun, original: Entry, payload: Payload) -> str:
    result = payload.result
    sentence = SENTENCES.get(rerun.reason, "").format(
        statistic=original.statistic,
        figure=format_latency(rerun.figure_ns or 0),
        claimed=format_latency(claimed_ns(original) or 0),
        band=payload.job.band_percent,
        differences="; ".join(_differences(original, result)),
        cause=result.cause,
        failure=result.cause or f"It ended with {result.status.replace('_', ' ')}.",
        runners_hardware=hardware_of(result.device).name,
        runs_hardware=original.environment.spec.hardware.name,
        dtypes="/".join(original.workload.spec.dtypes),
        drift=result.calibration.drift_percent if result.calibration else 0,
        drift_limit=payload.job.drift_percent,
    )
    return sentence.strip()


def _differences(original: Entry, result: Result) -> list[str]:
    found = [
        f"{name} was {theirs or 'not recorded'} and is {ours} here"
        for name, (theirs, ours) in version_differences(original, result).items()
    ]
    if not is_strict(original.protocol):
        found.append("it was timed by another harness, whose cache policy is not recorded")
    elif is_timed_differently(original, result):
        theirs, ours = unscoped_notes(original.protocol), unscoped_notes(protocol_of(result))
        found.append(f"it was timed with “{theirs}”, and here with “{ours}”")
    return found
