"""Inviting, enrolling, recognising and revoking runners."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from reruns.jobs.dispatch import ask_for_dispatch
from reruns.models import Job, Rerun, Runner
from reruns.refusals import Refusal
from reruns.results.linking import settle
from reruns.results.signed import is_signed
from runs.manifests.runner_result import Device
from runs.policy.gpus import model_key
from runs.transactions import writing

TOKEN_LIFE = timedelta(hours=24)


@transaction.atomic
def invite_runner(actor: User, name: str) -> str:
    """Returns the one-time token, for the only time."""
    audit.require(actor, "reruns.enrol_runner")
    token = f"kir_{secrets.token_hex(24)}"
    runner = Runner.objects.create(name=name, token_hash=_hash(token))
    audit.record(actor, "invited", Runner, [runner.id], f"As {name}")
    return token


def enrol(token: str, public_key: str, proof: str, secret: str, device: Device) -> Runner:
    """Repeating it with the same key is harmless, in case the reply was lost."""
    invited = Runner.objects.filter(token_hash=_hash(token), revoked_at=None)
    if not invited.exists():
        raise Refusal(403, "bad_token", "This token is unknown or revoked. Ask the site's operator for a new one.")
    if not is_signed(public_key, proof, "kernelindex.dev/enrolment/v1", token):
        raise Refusal(403, "bad_signature", "The token was not signed with this key.")
    with writing():
        if Runner.objects.filter(public_key=public_key).exclude(token_hash=_hash(token)).exists():
            raise Refusal(409, "key_in_use", "This key is, or was, another runner's. Enroll from a new --state-dir.")
        unused = invited.filter(public_key=None, invited_at__gt=timezone.now() - TOKEN_LIFE)
        unused.update(public_key=public_key, secret_hash=_hash(secret))
        runner = invited.filter(public_key=public_key).first()
        if runner is None:
            raise Refusal(403, "bad_token", "This token has been used, or is more than a day old.")
        note_device(runner, device)
        settle(Rerun.objects.filter(runner=runner))
    return runner


def recognise(secret: str) -> Runner:
    runner = Runner.objects.filter(secret_hash=_hash(secret)).first()
    if runner is None:
        raise Refusal(401, "unknown_runner", "This site knows no such runner. Enroll it again.")
    if runner.revoked_at:
        raise Refusal(403, "runner_revoked", f"This runner was revoked: {runner.revocation_reason}")
    return runner


def note_device(runner: Runner, device: Device) -> None:
    """A cloud host can come back with another GPU, so the runner says each time what it has."""
    runner.hardware, runner.model_key = device.hardware.name, model_key(device.hardware)
    runner.save(update_fields=["hardware", "model_key"])


def revoke_runners(actor: User, runners: Iterable[Runner], reason: str) -> int:
    """For good. All that they confirmed is withdrawn, and their jobs go back to the queue."""
    audit.require(actor, "reruns.enrol_runner")
    with writing():
        revoked = [
            runner
            for runner in runners
            if Runner.objects.filter(id=runner.id, revoked_at=None).update(
                revoked_at=timezone.now(), revocation_reason=reason
            )
        ]
        Job.objects.held().filter(runner__in=revoked).update(state=Job.State.WAITING, runner=None, lease_until=None)
        settle(Rerun.objects.filter(runner__in=revoked))
        audit.record(actor, "revoked", Runner, [runner.id for runner in revoked], reason)
        ask_for_dispatch()
    return len(revoked)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
