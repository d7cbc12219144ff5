"""The files that a run names, and whether we have them."""

from dataclasses import dataclass

from runs.models import Artifact, Run

_LOG_SHOWN = 4000


@dataclass(frozen=True)
class RunFile:
    role: str
    digest: str
    uri: str
    # None where we know the file by its digest alone, or it is withheld.
    size: int | None


def files_of(run: Run) -> list[RunFile]:
    """Load the run `with_files`."""
    named = {} if run.is_withheld else run.manifest.spec.artifacts()
    return [RunFile(role, ref.digest, ref.uri, getattr(run, f"{role}_size")) for role, ref in named.items()]


def failure_log(run: Run) -> str:
    """The end of a failed run's log, which is where the error stands. The runner's own is JSON, shown elsewhere."""
    if run.status == "passed" or run.group.is_strict or not run.logs_file_id:
        return ""
    log = Artifact.objects.available().filter(digest=run.logs_file_id).first()
    return log.text.strip()[-_LOG_SHOWN:] if log else ""
