from decimal import Decimal

from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.api import KeyedView
from accounts.api_keys import WRITE
from accounts.serializers import StrictSerializer, TextField
from attestations.forms import HTTPS_ONLY
from attestations.latency import UnreadableLatency, whole_nanoseconds
from attestations.models import NOTE_LENGTH, Note
from attestations.notes import HiddenNote, add_note
from runs.api.description import route
from runs.queries.lookup import find_run


class Attestation(StrictSerializer):
    type = serializers.ChoiceField(Note.Kind.values, source="kind")
    body = TextField(max_length=NOTE_LENGTH)
    evidenceUrl = TextField(
        source="evidence_url",
        required=False,
        allow_null=True,
        allow_blank=True,
        max_length=2000,
        validators=[HTTPS_ONLY],
    )
    environmentSummary = TextField(
        source="environment", required=False, allow_null=True, allow_blank=True, max_length=200
    )
    observedNs = serializers.FloatField(source="observed_ns", required=False, allow_null=True)
    # The site sets these. They are let through, so that a note can be sent as it was read.
    id = serializers.CharField(read_only=True)
    author = serializers.CharField(read_only=True)
    at = serializers.CharField(read_only=True)

    def validate_observedNs(self, nanoseconds: float | None) -> int | None:
        if isinstance(self.initial_data["observedNs"], bool):
            raise serializers.ValidationError("Give a number of nanoseconds.")
        try:
            return None if nanoseconds is None else whole_nanoseconds(Decimal(str(nanoseconds)))
        except UnreadableLatency as error:
            raise serializers.ValidationError(f"{error} Give it in nanoseconds.") from None


class Hidden(APIException):
    status_code = 409
    default_code = "note_hidden"


class Filed(TypedDict):
    filed: bool
    runId: str
    id: str


class Attestations(KeyedView):
    scope = WRITE

    @route("Adds a note to a run", body=Attestation, status=201, reference="The run's id or digest")
    def post(self, request: Request, reference: str) -> Filed:
        run = find_run(reference)
        given = {name: value for name, value in self.sent(Attestation).items() if value is not None}
        try:
            note = add_note(self.key.user, run, **given)
        except HiddenNote as hidden:
            raise Hidden(str(hidden)) from None
        return {"filed": True, "runId": str(run.id), "id": str(note.id)}
