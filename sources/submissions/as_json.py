"""A submission in the API."""

from typing import Any

from typing_extensions import TypedDict

from kernelindex.lib.web.links import url_to
from sources.models import Submission
from sources.projects.trust import why_it_waits
from sources.submissions.settings import marker_of


class Asked(TypedDict):
    key: str
    label: str
    required: bool
    choices: list[str]


class IgnoredSetting(TypedDict):
    key: str
    reason: str


class SubmittedFor(TypedDict):
    """`url` is the project's page, which exists from its first publication on."""

    slug: str
    name: str
    url: str
    commit: str | None
    branch: str
    isMain: bool
    mainBranch: str


class SubmissionState(TypedDict):
    """While `state` is reading, ask again. When it is asking, send answers; when it is ready, send it.

    After that it is pending, approved, published or rejected, and retracted once all its runs are.
    `waitsBecause` says why a project's submission is pending, or would be if this key sent it now.
    """

    id: str
    url: str
    state: str
    revision: int
    format: str | None
    progress: str | None
    error: str | None
    questions: list[Asked]
    answers: dict[str, str]
    preview: dict[str, Any] | None
    skipped: list[dict[str, str]]
    reason: str | None
    ignoredSettings: list[IgnoredSetting]
    project: SubmittedFor | None
    waitsBecause: str | None
    underTrust: bool


def _project_of(submission: Submission) -> SubmittedFor | None:
    stored, marker = submission.target_json, marker_of(submission)
    if not (stored and marker):
        return None
    return {
        "slug": stored["slug"],
        "name": stored["name"],
        "url": url_to("project", stored["slug"]),
        "commit": marker.commit or None,
        "branch": marker.branch,
        "isMain": marker.is_main,
        "mainBranch": stored["mainBranch"],
    }


def _waits_because(submission: Submission, *, by_project_key: bool) -> str:
    if submission.state == Submission.State.READY and submission.ownership:
        return why_it_waits(submission, submission.ownership, by_project_key=by_project_key)
    return submission.waits_because if submission.state == Submission.State.PENDING else ""


def submission_state(submission: Submission, *, by_project_key: bool) -> SubmissionState:
    return {
        "id": str(submission.id),
        "url": url_to("submission", submission.id),
        "state": "retracted" if submission.is_retracted else submission.state,
        "revision": submission.revision,
        "format": submission.format or None,
        "progress": submission.progress or None,
        "error": submission.error or None,
        "questions": [
            {
                "key": asked.key,
                "label": asked.label,
                "required": asked.is_required,
                "choices": [value for value, _ in asked.choices],
            }
            for asked in submission.questions
        ],
        "answers": submission.answers,
        "preview": submission.preview,
        "skipped": [{"item": item, "reason": reason} for item, reason in submission.skipped],
        "reason": submission.reason or None,
        "ignoredSettings": [{"key": key, "reason": why} for key, why in sorted(submission.ignored_settings.items())],
        "project": _project_of(submission),
        "waitsBecause": _waits_because(submission, by_project_key=by_project_key) or None,
        "underTrust": submission.is_under_trust,
    }
