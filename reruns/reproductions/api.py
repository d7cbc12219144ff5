from django.conf import settings
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.api import KeyedView
from accounts.api_keys import WRITE
from accounts.serializers import StrictSerializer, TextField
from attestations.api import Hidden
from attestations.forms import HTTPS_ONLY
from attestations.models import NOTE_LENGTH
from attestations.notes import HiddenNote
from reruns.kinds.measurement import measurement_for, why_not_measurable
from reruns.refusals import Refusal
from reruns.reproductions.description import Reproduction, describe
from reruns.reproductions.posting import add_reproduction
from reruns.results.signed import Terms
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.manifests.parse import ManifestError
from runs.models import Run
from runs.queries.lookup import find_run


class OwnDevice(serializers.Serializer[None]):
    deviceName = serializers.CharField(required=False, max_length=150, help_text="Yours, to learn if it is the run's")
    deviceKind = serializers.ChoiceField(["cuda", "cpu"], default="cuda")


class Reproduced(StrictSerializer):
    result = serializers.DictField(help_text="As `kernelindex-runner reproduce` wrote it. The files' text is dropped.")
    body = TextField(required=False, allow_null=True, allow_blank=True, max_length=NOTE_LENGTH)
    evidenceUrl = TextField(required=False, allow_null=True, allow_blank=True, max_length=2000, validators=[HTTPS_ONLY])


class Posted(TypedDict):
    id: str
    runId: str
    url: str
    type: str
    comparison: str
    explanation: str


def _terms(run: Run) -> Terms:
    why_not = "A moderator has withheld its files." if run.is_withheld else why_not_measurable(run)
    if why_not:
        raise Refusal(409, "cannot_be_reproduced", f"This run cannot be reproduced. {why_not}")
    return measurement_for(run).terms


class ReproductionTerms(CatalogView):
    @route(
        "What to measure to reproduce a run, or a 409 that says why not", query=OwnDevice, reference="Its id or digest"
    )
    def get(self, request: Request, reference: str) -> Reproduction:
        run, device = find_run(reference), validated(OwnDevice, request.query_params)
        return describe(run, _terms(run), device["deviceKind"], device.get("deviceName"))


class Reproductions(KeyedView):
    scope = WRITE

    @route("Adds a runner's result to a run, as a note", body=Reproduced, status=201, reference="Its id or digest")
    def post(self, request: Request, reference: str) -> Posted:
        run, sent = find_run(reference), self.sent(Reproduced)
        words = {"body": sent.get("body") or "", "evidence_url": sent.get("evidenceUrl") or ""}
        try:
            note = add_reproduction(self.key.user, run, _terms(run), sent["result"], **words)
        except ManifestError as error:
            raise ValidationError({"result": str(error)}) from None
        except HiddenNote as hidden:
            raise Hidden(str(hidden)) from None
        return {
            "id": str(note.id),
            "runId": str(run.id),
            "url": settings.SITE_URL + note.get_absolute_url(),
            "type": note.kind,
            "comparison": note.comparison,
            "explanation": note.explanation,
        }
