from functools import cached_property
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
from runs.api.description import route
from runs.models import Run
from runs.queries.lookup import find_run
from sources.models import Ownership, Submission
from sources.projects.finding import project_of
from sources.submissions import drafts, retraction, sending
from sources.submissions.as_json import SubmissionState, submission_state
from sources.submissions.incoming_files import UploadRefused

_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="Any text. Sent again, it gives the same submission."
)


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
    reason = serializers.CharField(max_length=retraction.MAX_REASON)


class Conflict(APIException):
    status_code, default_code = 409, "conflict"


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
        return submission_state(self.own(submission_id), by_project_key=self.key_project is not None)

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
