import json
from decimal import Decimal
from typing import Any

from django.http import Http404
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
from runs.api.base import CatalogView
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
    measurement = serializers.JSONField(read_only=True)

    def validate(self, attrs: Any) -> Any:
        if self.initial_data.get("measurement") is not None:
            raise serializers.ValidationError({"measurement": "Send a runner's result to the run's /reproductions."})
        return attrs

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


class NoteResult(TypedDict):
    """`result` follows the runner's result.schema.json, without the files' text."""

    runId: str
    comparison: str
    result: dict[str, Any]


class AttestationResult(CatalogView):
    @route("The samples and environment that came with a note", note_id="The note's id")
    def get(self, request: Request, note_id: int) -> NoteResult:
        note = Note.objects.public().filter(id=note_id).exclude(comparison="").first()
        if note is None:
            raise Http404("No note with a result has this id. It may have been withdrawn or hidden.")
        return {"runId": str(note.run_id), "comparison": note.comparison, "result": json.loads(note.result_json)}
