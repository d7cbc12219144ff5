from typing import Any
from uuid import UUID

from django.http import Http404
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
from sources.models import Submission
from sources.submissions import drafts, retraction


class Asked(TypedDict):
    key: str
    label: str
    required: bool
    choices: list[str]


class SubmissionState(TypedDict):
    """While `state` is reading, ask again. When it is asking, send answers; when it is ready, send it.

    After that it is pending, approved, published or rejected, and retracted once all its runs are.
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


class Retracted(TypedDict):
    """If it was retracted already, the earlier reason stands and yours is not kept."""

    retracted: bool
    wasRetractedAlready: bool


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
    }


class SubmitterView(KeyedView):
    scope = WRITE

    def own(self, submission_id: UUID) -> Submission:
        if submission := Submission.objects.with_retractions().filter(id=submission_id, user=self.key.user).first():
            return submission
        raise Http404("You have no such submission.")

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(Conflict(str(exc)) if isinstance(exc, drafts.StateChanged) else exc)


class Submissions(SubmitterView):
    parser_classes = [MultiPartParser]

    @route("Uploads results, and starts a submission", body=Upload, status=201)
    def post(self, request: Request) -> SubmissionState:
        files, kernels = request.FILES.getlist("file"), request.FILES.getlist("kernel")
        answers = {key: str(value) for key, value in request.POST.items()}
        try:
            return _state_of(self.own(drafts.upload(self.key.user, files, kernels, answers).id))
        except drafts.UploadRefused as refusal:
            raise ValidationError({"file": str(refusal)}) from None


class SubmissionDetail(SubmitterView):
    @route("Where a submission stands, with its questions and preview")
    def get(self, request: Request, submission_id: UUID) -> SubmissionState:
        return _state_of(self.own(submission_id))

    @route("Adds answers to a draft, and reads it again", body=Answers, name="submissions_answer")
    def post(self, request: Request, submission_id: UUID) -> SubmissionState:
        drafts.answer(self.own(submission_id), self.sent(Answers)["answers"], keep_others=True)
        return _state_of(self.own(submission_id))

    @route("Deletes a submission that no moderator has decided", status=204)
    def delete(self, request: Request, submission_id: UUID) -> None:
        drafts.discard(self.own(submission_id))


class SendSubmission(SubmitterView):
    @route("Sends a previewed submission to the moderators", body=Sending)
    def post(self, request: Request, submission_id: UUID) -> SubmissionState:
        drafts.send_for_review(self.own(submission_id), self.sent(Sending)["revision"])
        return _state_of(self.own(submission_id))


class RetractRun(SubmitterView):
    @route("Retracts a run that you submitted", body=Retraction, reference="Its id or digest")
    def post(self, request: Request, reference: str) -> Retracted:
        runs, reason = Run.objects.filter(id=find_run(reference).id), self.sent(Retraction)["reason"]
        if looks_blank(reason):
            raise ValidationError({"reason": "Give one."})
        count = retraction.retract_own(self.key.user, runs, reason)
        return {"retracted": True, "wasRetractedAlready": count == 0}
