"""The routes that runners call."""

from typing import Annotated
from uuid import UUID

from django.conf import settings
from pydantic import Field
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kernelindex.lib.web.links import url_to
from reruns.jobs import leases, runners
from reruns.models import Runner
from reruns.refusals import Refusal
from reruns.results.accepting import accept_result
from reruns.results.signed import PublicKey, Signature, SignedResult
from runs.manifests.fields import Part, Text100, Text500, Token
from runs.manifests.parse import ManifestError, P, parse_part
from runs.manifests.runner_result import FIRST_KIND, Device

# A result of 100 samples has about 5 kB.
MAX_BODY_BYTES = 256 * 2**10
_SHORTEST_SECRET = 32


class Claim(Part):
    device: Device
    # Runners before 0.2 do not say.
    kinds: Annotated[list[Token], Field(max_length=50)] = Field(default=[FIRST_KIND])


class Enrolment(Part):
    device: Device
    token: Text100
    public_key: PublicKey
    proof: Signature


class Lease(Part):
    nonce: Text100
    cause: Text500 = ""


class RunnerView(APIView):
    # No part of the public API.
    schema = None

    @property
    def secret(self) -> str:
        secret = self.request.headers.get("Authorization", "").removeprefix("Bearer ")
        if len(secret) < _SHORTEST_SECRET:
            raise Refusal(401, "unknown_runner", "Send the runner's secret as `Authorization: Bearer SECRET`.")
        return secret

    @property
    def runner(self) -> Runner:
        return runners.recognise(self.secret)

    def body(self, shape: type[P]) -> P:
        if int(self.request.headers.get("Content-Length") or 0) > MAX_BODY_BYTES:
            raise Refusal(413, "too_large", f"The body is larger than {MAX_BODY_BYTES:,} bytes.")
        try:
            return parse_part(shape, self.request.data)
        except ManifestError as error:
            raise ValidationError(str(error)) from None


class Enroll(RunnerView):
    def post(self, request: Request) -> Response:
        sent = self.body(Enrolment)
        return Response({"name": runners.enrol(sent.token, sent.public_key, sent.proof, self.secret, sent.device).name})


class ClaimJob(RunnerView):
    def post(self, request: Request) -> Response:
        runner, sent = self.runner, self.body(Claim)
        runners.note_device(runner, sent.device)
        runners.note_kinds(runner, sent.kinds)
        return Response(leases.claim(runner) or {"job": None, "pollSeconds": settings.TICK.total_seconds()})


class RenewLease(RunnerView):
    def post(self, request: Request, job_id: UUID) -> Response:
        leases.renew(self.runner, job_id, self.body(Lease).nonce)
        return Response({})


class ReleaseJob(RunnerView):
    def post(self, request: Request, job_id: UUID) -> Response:
        runner, sent = self.runner, self.body(Lease)
        leases.release(runner, job_id, sent.nonce, sent.cause)
        return Response({})


class Results(RunnerView):
    def post(self, request: Request) -> Response:
        rerun = accept_result(self.runner, self.body(SignedResult))
        return Response({"verdict": rerun.verdict, "url": url_to("run", rerun.run_id)})
