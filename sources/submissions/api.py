from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import Http404
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.api import KeyedView
from accounts.api_keys import WRITE
from accounts.text import looks_blank
from runs.api.base import described, in_path
from runs.models import Run
from runs.queries.lookup import find_run
from sources.models import Submission
from sources.submissions import decisions, drafts


class Asked(TypedDict):
    key: str
    label: str
    required: bool
    choices: list[str]


class SubmissionState(TypedDict):
    """While `state` is reading, ask again. When it is asking, send answers; when it is ready, send it."""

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


class Retracted(TypedDict):
    retracted: bool


class Upload(serializers.Serializer[None]):
    """Any other field is an answer, such as machine or licence."""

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


def _state_of(submission: Submission) -> SubmissionState:
    return {
        "id": str(submission.id),
        "url": settings.SITE_URL + submission.get_absolute_url(),
        "state": submission.state,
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
    }


class SubmitterView(KeyedView):
    scope = WRITE

    def own(self, submission_id: UUID) -> Submission:
        if submission := self.key.user.submissions.filter(id=submission_id).first():
            return submission
        raise Http404("You have no such submission.")

    def sent(self, shape: type[serializers.Serializer[None]]) -> dict[str, Any]:
        body = shape(data=self.request.data)
        body.is_valid(raise_exception=True)
        return dict(body.validated_data)


class Submissions(SubmitterView):
    parser_classes = [MultiPartParser]

    @described("Uploads results, and starts a submission", SubmissionState, status=201, request=Upload)
    def post(self, request: Request) -> Response:
        files, kernels = request.FILES.getlist("file"), request.FILES.getlist("kernel")
        try:
            submission = drafts.upload(
                self.key.user, files, kernels, {key: str(value) for key, value in request.POST.items()}
            )
        except drafts.UploadRefused as refusal:
            raise ValidationError({"file": str(refusal)}) from None
        return Response(_state_of(submission), status=201)


class SubmissionDetail(SubmitterView):
    @described("Where a submission stands, with its questions and preview", SubmissionState)
    def get(self, request: Request, submission_id: UUID) -> Response:
        return Response(_state_of(self.own(submission_id)))

    @described(
        "Adds answers to a draft, and reads it again",
        SubmissionState,
        request=Answers,
        operation_id="submissions_answer",
    )
    def post(self, request: Request, submission_id: UUID) -> Response:
        submission = self.own(submission_id)
        if not submission.is_draft:
            raise Conflict("It has been sent, and can no longer be changed.")
        return Response(_state_of(drafts.answer(submission, submission.answers | self.sent(Answers)["answers"])))

    @described("Deletes a submission that no moderator has decided", None, status=204)
    def delete(self, request: Request, submission_id: UUID) -> Response:
        if not drafts.discard(self.own(submission_id)):
            raise Conflict("A moderator has already decided it.")
        return Response(status=204)


class SendSubmission(SubmitterView):
    @described("Sends a previewed submission to the moderators", SubmissionState, request=Sending)
    def post(self, request: Request, submission_id: UUID) -> Response:
        submission = self.own(submission_id)
        if not drafts.send_for_review(submission, self.sent(Sending)["revision"]) and submission.is_draft:
            raise Conflict("That is not the revision of a finished preview, or it has nothing new to publish.")
        return Response(_state_of(self.own(submission_id)))


class RetractRun(SubmitterView):
    @described(
        "Retracts a run that you submitted",
        Retracted,
        request=Retraction,
        parameters=[in_path("reference", "Its id or digest")],
    )
    def post(self, request: Request, reference: str) -> Response:
        runs, reason = Run.objects.filter(id=find_run(reference).id), self.sent(Retraction)["reason"]
        if looks_blank(reason):
            raise ValidationError({"reason": "Give one."})
        decisions.retract_own(self.key.user, runs, reason)
        return Response(Retracted(retracted=True))
