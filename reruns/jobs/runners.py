"""Inviting, enrolling, recognising, retiring and revoking runners."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.api_keys import hash_token
from accounts.models import User
from reruns.jobs.dispatch import ask_for_dispatch
from reruns.models import Job, Rerun, Runner
from reruns.refusals import Refusal
from reruns.results.linking import update_confirmations
from reruns.results.signed import is_signed
from runs.catalog.transactions import writing
from runs.manifests.runner_result import Device
from runs.vocabulary.gpus import model_key
from sources.readers.runner_result.entries import hardware_of

ENROL_RUNNER = "reruns.enrol_runner"
TOKEN_LIFE = timedelta(hours=24)


def new_token() -> tuple[str, dict[str, Any]]:
    """With the columns that make it a runner's."""
    token = f"kir_{secrets.token_hex(24)}"
    return token, {"token_hash": hash_token(token), "invited_at": timezone.now()}


@transaction.atomic
def invite_runner(actor: User, name: str) -> str:
    """Returns the one-time token, for the only time. It replaces an unused token for the same name."""
    audit.require(actor, ENROL_RUNNER)
    token, fresh = new_token()
    fresh |= {"revoked_at": None, "revocation_reason": ""}
    runner, _ = Runner.objects.update_or_create(name=name, public_key=None, owner="", defaults=fresh)
    audit.log(actor, "invited", Runner, [runner.id], f"As {name}")
    return token


def enrol(token: str, public_key: str, proof: str, secret: str, device: Device) -> Runner:
    """Repeating it with the same key is harmless, in case the reply was lost."""
    invited = Runner.objects.filter(token_hash=hash_token(token), revoked_at=None)
    if not invited.exists():
        raise Refusal(403, "bad_token", "This token is unknown or revoked. Ask the site's operator for a new one.")
    if not is_signed(public_key, proof, "kernelindex.dev/enrolment/v1", token):
        raise Refusal(403, "bad_signature", "The token was not signed with this key.")
    with writing():
        if Runner.objects.filter(public_key=public_key).exclude(token_hash=hash_token(token)).exists():
            raise Refusal(409, "key_in_use", "This key is, or was, another runner's. Enroll from a new --state-dir.")
        unused = invited.filter(public_key=None, invited_at__gt=timezone.now() - TOKEN_LIFE)
        unused.update(public_key=public_key, secret_hash=hash_token(secret))
        runner = invited.filter(public_key=public_key).first()
        if runner is None:
            raise Refusal(403, "bad_token", "This token has been used, or is more than a day old.")
        note_device(runner, device)
        update_confirmations(Rerun.objects.filter(runner=runner))
    return runner


def recognise(secret: str) -> Runner:
    runner = Runner.objects.filter(secret_hash=hash_token(secret)).first()
    if runner is None:
        raise Refusal(401, "unknown_runner", "This site knows no such runner. Enroll it again.")
    if runner.revoked_at:
        raise Refusal(403, "runner_revoked", f"This runner was revoked: {runner.revocation_reason}")
    if runner.retired_at:
        # The code on which every released runner stops.
        raise Refusal(403, "runner_revoked", "This runner's owner has withdrawn it.")
    return runner


def note_device(runner: Runner, device: Device) -> None:
    """A cloud host can come back with another GPU, so the runner says each time what it has."""
    hardware = hardware_of(device)
    # Only if it has changed, since a write empties the page cache.
    if (runner.hardware, runner.model_key) != (hardware.name, model_key(hardware)):
        runner.hardware, runner.model_key = hardware.name, model_key(hardware)
        runner.save(update_fields=["hardware", "model_key"])


def note_kinds(runner: Runner, kinds: list[str]) -> None:
    if kinds != runner.kinds:
        runner.kind_names = " ".join(kinds)
        runner.save(update_fields=["kind_names"])


def retire(runner: Runner) -> None:
    """Inside a catalog write. What it has confirmed stays; one that never enrolled leaves no trace."""
    audit.log(None, "retired", Runner, [runner.id], "Its owner withdrew it")
    Runner.objects.filter(id=runner.id, public_key=None).delete()
    Runner.objects.filter(id=runner.id).update(retired_at=timezone.now())
    _requeue_jobs_of([runner])


def revoke_runners(actor: User, runners: Iterable[Runner], reason: str) -> int:
    """For good. All that they confirmed is withdrawn, and their jobs go back to the queue."""
    audit.require(actor, ENROL_RUNNER)
    with writing():
        revoked = [
            runner
            for runner in runners
            if Runner.objects.filter(id=runner.id, revoked_at=None).update(
                revoked_at=timezone.now(), revocation_reason=reason
            )
        ]
        _requeue_jobs_of(revoked)
        update_confirmations(Rerun.objects.filter(runner__in=revoked))
        audit.log(actor, "revoked", Runner, [runner.id for runner in revoked], reason)
    return len(revoked)


def _requeue_jobs_of(runners: list[Runner]) -> None:
    Job.objects.leased().filter(runner__in=runners).requeue()
    ask_for_dispatch()
