from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from accounts.api import KeyedView
from accounts.api_keys import WRITE
from attestations.forms import HTTPS_ONLY
from attestations.latency import MAX_NS
from attestations.models import NOTE_LENGTH, Note
from attestations.notes import add_note
from runs.api.base import described, in_path
from runs.queries.lookup import find_run


class Attestation(serializers.Serializer[None]):
    type = serializers.ChoiceField(Note.Kind.values, source="kind")
    body = serializers.CharField(max_length=NOTE_LENGTH)
    evidenceUrl = serializers.CharField(
        source="evidence_url", default="", allow_blank=True, max_length=2000, validators=[HTTPS_ONLY]
    )
    environmentSummary = serializers.CharField(source="environment", default="", allow_blank=True, max_length=200)
    observedNs = serializers.FloatField(source="observed_ns", required=False, max_value=MAX_NS)

    def validate_observedNs(self, nanoseconds: float) -> int:
        if not nanoseconds > 0 or isinstance(self.initial_data["observedNs"], bool):
            raise serializers.ValidationError("Give a number above zero.")
        return max(1, round(nanoseconds))


class Filed(TypedDict):
    filed: bool
    runId: str
    id: str


class Attestations(KeyedView):
    scope = WRITE

    @described(
        "Adds a note to a run",
        Filed,
        status=201,
        request=Attestation,
        parameters=[in_path("reference", "The run's id or digest")],
    )
    def post(self, request: Request, reference: str) -> Response:
        run = find_run(reference)
        sent = Attestation(data=request.data)
        sent.is_valid(raise_exception=True)
        note = add_note(self.key.user, run, **sent.validated_data)
        return Response(Filed(filed=True, runId=str(run.id), id=str(note.id)), status=201)
