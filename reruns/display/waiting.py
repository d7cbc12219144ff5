"""Why a job is where it is, in words."""

from collections.abc import Iterable

from reruns.jobs.dispatch import TRIES
from reruns.models import Job, Runner


def explain(job: Job, enrolled: Iterable[Runner]) -> str:
    if job.state == Job.State.REQUESTED:
        return "waiting for a moderator's approval"
    if job.runner and job.state == Job.State.ASSIGNED:
        return f"assigned to {job.runner.name}"
    if job.runner and job.state == Job.State.RUNNING:
        return f"running on {job.runner.name}, try {job.attempts} of {TRIES}"
    if job.ended_at:
        return f"{job.state}: {job.remark}" if job.remark else job.state
    matching = [runner for runner in enrolled if runner.model_key == job.model_key]
    if not any(runner.state == "online" for runner in matching):
        return f"no {job.hardware} runner is online"
    return f"waiting for a {job.hardware} runner to be free"
