"""What a page tells someone who wants to measure a run themselves."""

from kernelindex.lib.web.links import url_to
from reruns.kinds.plans import NO_SOURCE, code_obstacle, plan_for
from runs.models import Run


def commands_to_reproduce(run: Run, lacking: str) -> str:
    """For a shell; empty if there is no way. `lacking` is what `missing_files` says of the run."""
    plan = plan_for(run)
    if not plan or run.is_withheld or code_obstacle(run):
        return ""
    if not lacking:
        return f"kernelindex-runner reproduce {url_to('run', run.id)}"
    return plan.kind.commands_without_source(run, plan) if lacking == NO_SOURCE else ""
