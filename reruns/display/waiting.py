"""Why a job is where it is, in words."""

from collections.abc import Iterable

from reruns.jobs.dispatch import TRIES
from reruns.models import Job, Runner


def explain(job: Job, enrolled: Iterable[Runner]) -> str:
    if job.ended_at:
        return f"{job.state}: {job.remark}" if job.remark else job.state
    if job.runner and job.state == Job.State.RUNNING:
        return f"running on {job.runner.name}, try {job.attempts} of {TRIES}"
    if not job.run.is_listed:
        return "about to end: its run has been retracted or superseded"
    if job.state == Job.State.REQUESTED:
        return "waiting for a moderator's approval"
    if job.runner and job.state == Job.State.ASSIGNED:
        return f"assigned to {job.runner.name}"
    matching = [runner for runner in enrolled if runner.model_key == job.model_key]
    online = [runner for runner in matching if runner.state == "online"]
    if not online:
        return f"no {job.hardware} runner is online"
    impartial = [runner for runner in online if not runner.is_party_to(job.run)]
    if not impartial:
        return f"waiting for a {job.hardware} runner that is not its submitter's"
    if not any(job.kind in runner.kinds for runner in impartial):
        return f"the {job.hardware} runners that are online need an upgrade for this kind of run"
    return f"waiting for a {job.hardware} runner to be free"
