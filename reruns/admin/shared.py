"""What the actions on runs and on jobs have in common."""

from functools import partial

from django.template.loader import render_to_string

from accounts.admin_tools import reasoned_action
from reruns.jobs.decisions import QUEUE_JOB
from reruns.kinds.plans import obstacle, plan_for
from reruns.models import ReviewedFile
from runs.models import Run

rerun_action = partial(reasoned_action, permission=QUEUE_JOB, audience="This is not public.")
approve_problem_action = partial(
    rerun_action,
    "approve_problem",
    "Approve the problem and queue a rerun",
    audience="Read the problem first: it becomes the reference that the run is verified against. This is not public.",
)


def way_to_queue(run: Run, plain_action: str) -> str | None:
    """The name of the action that would queue it, if any would."""
    if obstacle(run, needs_approval=False):
        return None
    return "approve_problem" if obstacle(run) else plain_action


def is_code_read(run: Run) -> bool:
    return ReviewedFile.objects.filter(
        digest=run.implementation.source_file_id, role=ReviewedFile.Role.CANDIDATE
    ).exists()


def rerun_facts(run: Run, heading: str = "") -> str:
    context = {"heading": heading, "plan": plan_for(run), "obstacle": obstacle(run), "is_read": is_code_read(run)}
    return render_to_string("reruns/admin/run.html", context)
