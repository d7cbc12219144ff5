"""What `reproduce` is told of a run: what to measure, whose code that is, and what may be sent back."""

from typing import Any

from typing_extensions import TypedDict

from reruns.kinds.plans import is_approved, plan_for
from reruns.reproductions.posting import MAX_SAMPLES, MIN_SAMPLES
from reruns.results.signed import Terms
from runs.display.warnings import sentences_of
from runs.manifests.runner_result import File
from runs.models import Run
from runs.models.manifests import SITE
from runs.vocabulary.gpus import cpu_named, hardware_named, model_key
from sources.readers import runner_result
from sources.submissions.reading import LICENCE

# These serve an enrolled runner's lease.
_OF_A_JOB = {"id", "nonce", "lease_seconds"}


class Posting(TypedDict):
    minSamples: int
    maxSamples: int


class Submitting(TypedDict):
    """A submission with the run's code can have one of these licences. With none, it cannot be submitted."""

    licences: list[str]


class Reproduction(TypedDict):
    """`terms` has the digests of the code, for /artifacts/<digest>, and of any recorded inputs, for /tensors/<digest>.

    `isSameDevice` is null unless a device was named.
    """

    runId: str
    operation: str
    implementation: str
    codeOrigin: str
    problemOrigin: str
    warnings: list[str]
    hardware: str
    isSameDevice: bool | None
    statistic: str
    latencyNs: int | None
    terms: dict[str, Any]
    posting: Posting
    submitting: Submitting


def describe(run: Run, terms: Terms, device_kind: str, device_name: str | None) -> Reproduction:
    return {
        "runId": str(run.id),
        "operation": run.operation.title,
        "implementation": run.implementation.title,
        "codeOrigin": _code_origin(run),
        "problemOrigin": _problem_origin(run),
        "warnings": sentences_of(run),
        "hardware": run.environment.spec.hardware.name,
        "isSameDevice": _is_same_device(run, device_kind, device_name) if device_name else None,
        "statistic": run.group.statistic,
        "latencyNs": run.latency_ns,
        "terms": _with_published_names(terms, run).model_dump(mode="json", by_alias=True, exclude=_OF_A_JOB),
        "posting": {"minSamples": MIN_SAMPLES, "maxSamples": MAX_SAMPLES},
        "submitting": {"licences": _licences_for(run, terms)},
    }


def _is_same_device(run: Run, kind: str, name: str) -> bool:
    theirs = cpu_named(name) if kind == "cpu" else hardware_named(name)
    return model_key(theirs) == model_key(run.environment.spec.hardware)


def _code_origin(run: Run) -> str:
    """Who sent it comes first, since all the rest is their word for it."""
    implementation = run.implementation
    if implementation.owner == SITE:
        sender = f"From the source “{run.source.name}”." if not run.owner else "From one of the site's sources."
    else:
        sender = f"Submitted by user {implementation.credit}." if implementation.credit else "From a deleted account."
    stated = {
        "Project": implementation.project and implementation.project.name,
        "Authors": ", ".join(implementation.authors[:5]),
        "Written by the model": implementation.written_by_model,
        "Licence": implementation.licence or "not stated",
    }
    return " ".join([sender, *(f"{name}: {value}." for name, value in stated.items() if value)])


def _problem_origin(run: Run) -> str:
    plan = plan_for(run)
    if plan and is_approved(run, plan):
        return "An upstream source published it, or a moderator has read it."
    return "No upstream source published it, and no moderator has marked it as read."


def _with_published_names(terms: Terms, run: Run) -> Terms:
    """A result's titles come from its files' names, so with these a submitted one joins the run's pages."""
    implementation, source = run.implementation, run.implementation.manifest.spec.source
    code_name = (source and source.file_name) or f"{implementation.title}.py"
    if not terms.candidate:
        return terms.model_copy(update={"problem": _named(terms.problem, code_name)})
    if _would_be_a_copy(run, terms):
        # Or it would pass for the work of whoever measured it.
        author = implementation.credit or next(iter(implementation.authors), None)
        origin = f"by {author}" if author else f"from {run.source.name}"
        code_name = f"{implementation.title[:90]} {origin[:50]}.py"
    problem = _named(terms.problem, f"{run.operation.title}.py")
    return terms.model_copy(update={"problem": problem, "candidate": _named(terms.candidate, code_name)})


def _named(file: File, name: str) -> File:
    return File(file_name=name.replace("/", " ").replace("\\", " ")[-150:], digest=file.digest)


def _would_be_a_copy(run: Run, terms: Terms) -> bool:
    """Whether a submitted result of this code would show it as the submitter's own, under their licence."""
    if run.implementation.owner != SITE:
        return True
    return terms.candidate is not None and run.source_id != runner_result.SOURCE.slug


def _licences_for(run: Run, terms: Terms) -> list[str]:
    choices = [name for name, _ in LICENCE.choices]
    if not _would_be_a_copy(run, terms):
        return choices
    return [name for name in choices if name == run.implementation.licence]
