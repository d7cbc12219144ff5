from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.api import KeyedView
from accounts.api_keys import WRITE
from kernelindex.lib.text import looks_blank
from kernelindex.lib.web.links import url_to
from runs.api.description import route
from runs.models import Run
from runs.queries.lookup import find_run
from sources.models import Ownership, Submission
from sources.projects.finding import project_of
from sources.projects.trust import why_it_waits
from sources.submissions import drafts, retraction, sending
from sources.submissions.incoming_files import UploadRefused
from sources.submissions.settings import marker_of

_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="Any text. Sent again, it gives the same submission."
)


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


class Retracted(TypedDict):
    """If it was retracted already, the earlier reason stands and yours is not kept."""

    retracted: bool
    wasRetractedAlready: bool


class Upload(serializers.Serializer[None]):
    """Any other field is an answer, such as machine, licence, project, commit or branch."""

    file = serializers.ListField(child=serializers.FileField(), help_text="The results")
    kernel = serializers.ListField(child=serializers.FileField(), required=False, help_text="Kernel source")


class Answers(serializers.Serializer[None]):
    answers = serializers.DictField(child=serializers.CharField(allow_blank=True, max_length=200))


class Sending(serializers.Serializer[None]):
    revision = serializers.IntegerField(min_value=1, max_value=10**9, help_text="Of the preview that you have seen")


class Retraction(serializers.Serializer[None]):
    reason = serializers.CharField(max_length=1900)


class Conflict(APIException):
    status_code, default_code = 409, "conflict"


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


def _state_of(submission: Submission, *, by_project_key: bool) -> SubmissionState:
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


class SubmitterView(KeyedView):
    scope = WRITE

    @cached_property
    def key_project(self) -> Ownership | None:
        return None if WRITE in self.key.scopes else project_of(self.key)

    def check_permissions(self, request: Request) -> None:
        if not self.key_project:
            super().check_permissions(request)

    def own(self, submission_id: UUID) -> Submission:
        owned = Submission.objects.with_retractions().filter(user=self.key.user)
        if self.key_project:
            owned = owned.filter(ownership=self.key_project)
        if submission := owned.filter(id=submission_id).first():
            return submission
        raise Http404("You have no such submission.")

    def state_of(self, submission_id: UUID) -> SubmissionState:
        return _state_of(self.own(submission_id), by_project_key=self.key_project is not None)

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Conflict(str(exc)) if isinstance(exc, drafts.StateChanged) else exc)


class Submissions(SubmitterView):
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[_IDEMPOTENCY_KEY])
    @route("Uploads results, and starts a submission", body=Upload, status=201)
    def post(self, request: Request) -> SubmissionState:
        files, kernels = request.FILES.getlist("file"), request.FILES.getlist("kernel")
        answers = {key: str(value) for key, value in request.POST.items()}
        idempotency_key = request.headers.get(_IDEMPOTENCY_KEY.name, "")
        try:
            submission = drafts.upload(
                self.key.user, files, kernels, answers, key_project=self.key_project, idempotency_key=idempotency_key
            )
        except UploadRefused as refusal:
            raise ValidationError({"file": str(refusal)}) from None
        return self.state_of(submission.id)


class SubmissionDetail(SubmitterView):
    @route("Where a submission stands, with its questions and preview")
    def get(self, request: Request, submission_id: UUID) -> SubmissionState:
        return self.state_of(submission_id)

    @route("Adds answers to a draft, and reads it again", body=Answers, name="submissions_answer")
    def post(self, request: Request, submission_id: UUID) -> SubmissionState:
        submission, answers = self.own(submission_id), self.sent(Answers)["answers"]
        drafts.answer(submission, answers, keep_others=True, key_project=self.key_project)
        return self.state_of(submission_id)

    @route("Deletes a submission that no moderator has decided", status=204)
    def delete(self, request: Request, submission_id: UUID) -> None:
        drafts.discard(self.own(submission_id))


class SendSubmission(SubmitterView):
    @route("Sends a previewed submission to the moderators, or publishes it with a trusted project's key", body=Sending)
    def post(self, request: Request, submission_id: UUID) -> SubmissionState:
        submission, revision = self.own(submission_id), self.sent(Sending)["revision"]
        sending.send(submission, revision, by_project_key=self.key_project is not None)
        return self.state_of(submission_id)


class RetractRun(KeyedView):
    scope = WRITE

    @route("Retracts a run that you submitted", body=Retraction, reference="Its id or digest")
    def post(self, request: Request, reference: str) -> Retracted:
        runs, reason = Run.objects.filter(id=find_run(reference).id), self.sent(Retraction)["reason"]
        if looks_blank(reason):
            raise ValidationError({"reason": "Give one."})
        count = retraction.retract_own(self.key.user, runs, reason)
        return {"retracted": True, "wasRetractedAlready": count == 0}
