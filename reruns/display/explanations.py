"""A verdict's reason in words. None of them is stored, so any may be reworded."""

from collections.abc import Iterator

from django.utils.text import get_text_list

from reruns.models import Rerun
from reruns.results.methods import has_other_conditions, method_of_rerun, method_of_run
from reruns.results.signed import Payload
from reruns.results.speed_ups import SpeedUps
from reruns.results.verdicts import claimed_ns, host_differences, rests_on_the_candidate, version_differences
from runs.display.formatting import format_latency, format_ratio
from runs.display.timers import TIMERS
from runs.manifests.entry import Entry
from runs.manifests.runner_result import Result
from runs.manifests.scope import unscoped_notes
from sources.readers.runner_result.entries import hardware_of, protocol_of

_WITHIN = "Its {statistic}, {figure}, is within {band}% of the published {claimed}."
_NOT_WITHIN = "Its {statistic}, {figure}, is not within {band}% of the published {claimed}."
SENTENCES = {
    "within_band": _WITHIN,
    "code_not_read": _WITHIN + " {why_untrusted}, so it counts once a moderator has read the code.",
    "outside_band": f"{_NOT_WITHIN} The software and the way of timing were alike.",
    "outside_band_and_unlike": _NOT_WITHIN + " What differs: {differences}.",
    "too_short_for_timer": (
        f"{_NOT_WITHIN} Both were timed by runners before 0.2, which count the host's time too. For so short a kernel, "
        "that can be all of the difference."
    ),
    "did_not_pass": "{failure}",
    "other_hardware": "The runner measured on {runners_hardware}, and the run is from {runs_hardware}.",
    "other_precision": "The problem's inputs were not of the run's precision, {dtypes}.",
    "resource_exceeded": "The job did not fit on this runner. {cause}",
    "invalid_reference": "The problem itself did not run on this runner. {cause}",
    "runner_fault": "The runner had a fault of its own. {cause}",
    "incomplete_evidence": "Its correctness could not be checked. {cause}",
    "interpreted": "It ran under Triton's interpreter, which says nothing about its speed. {cause}",
    "other_rules": "Its own benchmark allows something that this site's rules forbid. {cause}",
    "other_software": "It did not run on this runner, whose software may not be the run's: {other_software}. {cause}",
    "host_clock": "The timer fell back from device events to the host's clock.",
    "no_calibration": "The runner did not check that its GPU's speed held steady.",
    "calibration_drifted": "The runner's speed drifted by {drift:.1f}% during the job; the limit is {drift_limit}%.",
    "no_figures": "The run or the rerun has no {statistic}, so the two cannot be compared.",
}


def explain_verdict(rerun: Rerun, original: Entry, payload: Payload) -> str:
    result = payload.result
    sentence = SENTENCES.get(rerun.reason, "").format(
        statistic=original.statistic,
        figure=format_latency(rerun.figure_ns or 0),
        claimed=format_latency(claimed_ns(original) or 0),
        band=payload.job.band_percent,
        differences="; ".join(_differences(original, payload)),
        other_software="; ".join(_software_differences(original, result)),
        why_untrusted=_why_untrusted(result),
        cause=result.cause,
        failure=result.cause or f"It ended with {result.status.replace('_', ' ')}.",
        runners_hardware=hardware_of(result.device).name,
        runs_hardware=original.environment.spec.hardware.name,
        dtypes="/".join(original.workload.spec.dtypes),
        drift=result.calibration.drift_percent if result.calibration else 0,
        drift_limit=payload.job.drift_percent,
    )
    return sentence.strip()


def explain_speed_ups(speed_ups: SpeedUps, payload: Payload) -> str:
    """To follow the explanation of a latency that is outside the band."""
    figures = (
        f"{format_ratio(speed_ups.measured)} here, with the two timed in turns, "
        f"against the published {format_ratio(speed_ups.published)}"
    )
    if not speed_ups.holds:
        return f"Its speed-up over the reference differs too: {figures}."
    caveat = f" {_why_untrusted(payload.result)}." if rests_on_the_candidate(payload) else ""
    return f"Its speed-up over the reference holds: {figures}.{caveat} Only a confirmed time raises the evidence level."


def _why_untrusted(result: Result) -> str:
    if result.protocol.sandbox == "none":
        return "The code ran without a sandbox, where it could have read the runner's signing key"
    return "The calls are too short for the clock outside the sandbox to check them"


def _differences(original: Entry, payload: Payload) -> list[str]:
    hosts = [f"{name} was {theirs} and is {ours} here" for name, (theirs, ours) in host_differences(payload).items()]
    return [*_software_differences(original, payload.result), *hosts, *_method_differences(original, payload.result)]


def _software_differences(original: Entry, result: Result) -> list[str]:
    versions = version_differences(original, result)
    found = [f"{name} was {theirs} and is {ours} here" for name, (theirs, ours) in versions.items() if theirs]
    if unrecorded := [name for name, (theirs, _) in versions.items() if not theirs]:
        found.append(f"the run records no version of {get_text_list(unrecorded)}")
    return found


def _method_differences(original: Entry, result: Result) -> Iterator[str]:
    theirs, ours = method_of_run(original), method_of_rerun(result)
    if theirs.timer not in TIMERS:
        yield "it was timed by another harness"
    elif theirs.timer != ours.timer:
        yield f"it was timed differently: by {TIMERS[theirs.timer]}, and here by {TIMERS[result.protocol.timer]}"
    if has_other_conditions(original, result):
        conditions, here = unscoped_notes(original.protocol), unscoped_notes(protocol_of(result))
        yield f"it was timed with “{conditions}”, and here with “{here}”"
    elif theirs.cache is None:
        yield "it is not known whether its cache was cleared"
    elif theirs.cache != ours.cache:
        yield f"its cache was {theirs.cache}, and is {ours.cache} here"
