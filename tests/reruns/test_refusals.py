"""What the site must not believe changes nothing."""

from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.utils import timezone
from kernelindex_runner.agent.signing import sign_result

from attestations.models import Report
from reruns.jobs.runners import revoke_runners
from reruns.models import Job, Rerun, Runner
from runs.models import Artifact, Run
from tests.support.reruns import FakeRunner, administrator, publish_measured

pytestmark = pytest.mark.django_db


def stored():
    return [list(model.objects.order_by("pk").values()) for model in (Run, Job, Rerun, Report, Artifact)]


def wrong_key(runner, job):
    return runner, sign_result(Ed25519PrivateKey.generate(), job, runner.result_of(job))


def altered(runner, job):
    signed = runner.sign(job, 5_000_000)
    return runner, signed | {"payload": signed["payload"].replace("5000010", "1000010")}


def replayed_for_a_later_try(runner, job):
    runner.claim()
    return runner, runner.sign(job)


def second_result_of_a_job(runner, job):
    runner.post("results", runner.sign(job, 5_000_000))
    return runner, runner.sign(job)


def of_another_runners_job(runner, job):
    other = FakeRunner("two")
    return other, other.sign(job)


def sent_by_another_runner(runner, job):
    return FakeRunner("two"), runner.sign(job)


def too_late(runner, job):
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    return runner, runner.sign(job)


def revoked(runner, job):
    revoke_runners(administrator(), [runner.row], "Stolen")
    return runner, runner.sign(job)


def unknown(runner, job):
    runner.secret = "x" * 64
    return runner, runner.sign(job)


@pytest.mark.parametrize(
    ("attempt", "status", "code"),
    [
        (wrong_key, 403, "wrong_key"),
        (altered, 403, "bad_signature"),
        (replayed_for_a_later_try, 409, "stale_nonce"),
        (second_result_of_a_job, 409, "job_ended"),
        (of_another_runners_job, 409, "not_your_job"),
        (sent_by_another_runner, 403, "wrong_key"),
        (too_late, 409, "lease_expired"),
        (revoked, 403, "runner_revoked"),
        (unknown, 401, "unknown_runner"),
        (lambda runner, job: (runner, runner.sign(job) | {"payload": " " * 300_000}), 413, "too_large"),
        (lambda runner, job: (runner, runner.sign(job | {"bandPercent": 900})), 422, "other_terms"),
        (lambda runner, job: (runner, runner.sign(job, protocol={"tf32Matmul": True})), 422, "other_terms"),
        (lambda runner, job: (runner, runner.sign(job, samplesNs=[1_000_000])), 422, "invalid_result"),
        (lambda runner, job: (runner, runner.sign(job, samplesNs=[0] * 100)), 422, "invalid_result"),
        (lambda runner, job: (runner, runner.sign(job, measuredAt="2999-01-01T00:00:00.000Z")), 422, "wrong_time"),
        (lambda runner, job: (runner, []), 422, "invalid_body"),
    ],
)
@pytest.mark.any_database
def test_it_is_refused_and_changes_nothing(attempt, status, code):
    runner = FakeRunner()
    sender, body = attempt(runner, runner.take(publish_measured()))
    before = stored()
    reply = sender.post("results", body)
    assert (reply.status_code, reply.json()["code"]) == (status, code)
    assert stored() == before


def test_the_same_result_twice_is_harmless():
    runner = FakeRunner()
    signed = runner.sign(runner.take(publish_measured()), 5_000_000)
    first, before = runner.post("results", signed).json(), stored()
    assert runner.post("results", signed).json() == first
    assert stored() == before


def test_a_token_enrols_one_key_within_a_day_and_needs_proof_of_it():
    runner = FakeRunner()
    assert runner.enroll().status_code == 200
    assert runner.enroll(Ed25519PrivateKey.generate()).json()["code"] == "bad_token"
    assert runner.enroll(publicKey="1" * 64).json()["code"] == "bad_signature"
    Runner.objects.update(public_key=None, invited_at=timezone.now() - timedelta(hours=25))
    assert runner.enroll().json()["code"] == "bad_token"
    assert runner.token not in str(list(Runner.objects.values()))
