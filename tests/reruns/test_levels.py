"""Evidence levels move up and down by themselves."""

import json
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.utils import timezone
from kernelindex_runner.agent.signing import open_signed, public_key_of

from reruns.jobs.runners import revoke_runners
from reruns.models import Rerun
from reruns.results.linking import entry_for
from reruns.results.signed import SignedResult
from runs.catalog.export import export_catalog
from runs.catalog.lifecycle import append_event, restore, retract
from runs.catalog.verify import find_differences
from runs.manifests.fields import format_instant
from runs.models import Artifact, Confirmation, Run
from sources.imports.importing import import_source
from tests.support.entries import fresh, publish_run, then_an_empty_database
from tests.support.reruns import SCHEMA, FakeRunner, administrator, publish_measured
from tests.support.web import conforming, page, words

pytestmark = pytest.mark.django_db
PINNED = "sha256:2234a5ab6cf29b172487b8e8bf26960d88c9997c243ac38f6048f1b46093dc37"
# What a job of the first release held.
FIRST_TERMS = [
    *("id", "nonce", "run", "device", "problem", "candidate", "compileMode", "castTo", "tolerances", "tf32Matmul"),
    *("tf32Cudnn", "warmups", "samples", "timeLimitSeconds", "leaseSeconds", "peakBytesPerSecond", "readsAllInputs"),
    *("bandPercent", "driftPercent"),
]


def level(run):
    assert list(find_differences()) == []
    return fresh(run).evidence


def test_pages_say_that_the_site_states_no_licence_for_its_reruns(client):
    FakeRunner().rerun(publish_measured())
    for address in (Rerun.objects.get().run.get_absolute_url(), "/sources/reruns", "/"):
        assert "measured by this site, which states no licence for these figures" in words(client.get(address))


def test_two_runners_replicate_and_each_withdrawal_steps_back(client):
    run, one = publish_measured(), FakeRunner("one")
    assert "Verified it needs a rerun that confirms it" in words(client.get(run.get_absolute_url()))
    one.rerun(run)
    one.rerun(run, 1_010_000)
    assert level(run) == "verified"
    assert "Replicated it needs a second confirmation" in words(client.get(run.get_absolute_url()))
    two = FakeRunner("two")
    two.rerun(run)
    assert level(run) == "replicated"

    second = two.row.reruns.get().run
    retract(second, "Its fan had failed")
    assert level(run) == "verified"
    revoke_runners(administrator(), [one.row], "Its key was stolen")
    assert level(run) == "reproducible"
    shown = words(client.get(run.get_absolute_url()))
    assert "It was retracted: Its fan had failed" in shown
    assert "Its runner was revoked: Its key was stolen" in shown
    restore(second, "The fan was fine")
    assert level(run) == "verified"


@pytest.mark.any_database
def test_two_keys_on_one_device_do_not_replicate():
    run = publish_measured()
    for name in ("one", "two"):
        FakeRunner(name, uuid="GPU-same").rerun(run)
    assert (Confirmation.objects.count(), level(run)) == (2, "verified")


def test_a_confirmation_is_a_fresh_observation():
    run = publish_measured(measuredAt=format_instant(timezone.now() - timedelta(days=181)))
    assert run.is_stale
    FakeRunner().rerun(run)
    assert not fresh(run).is_stale


def test_a_reported_run_says_what_it_lacks(client):
    said = words(client.get(publish_run().get_absolute_url()))
    assert "Reproducible it needs the raw samples and the driver and framework versions." in said
    assert "It cannot be rerun. The runner measures a PyTorch module" in said


def test_a_rerun_is_a_run_in_a_strict_group_of_its_own_with_a_result_that_anyone_can_check(client):
    run, runner = publish_measured(), FakeRunner()
    runner.rerun(run, 950_000)
    rerun = fresh(Rerun.objects.get().run)
    assert (rerun.group.is_strict, rerun.rank, fresh(run).rank) == (True, 1, 1)
    assert rerun.group_id != run.group_id
    (listed,) = conforming(client.get(f"/api/v1/runs/{run.id}"), "/runs/{idOrDigest}")["reruns"]
    assert (listed["verdict"], listed["publishedNs"], listed["measuredNs"]) == ("confirmed", 1_000_000, 950_000)
    signed = json.loads(client.get(listed["signedResult"]).content)
    assert signed["publicKey"] == public_key_of(runner.key)
    SCHEMA.validate(open_signed(signed)["result"])
    assert "class Model" not in signed["payload"]
    card = page(client.get(run.get_absolute_url())).select("article.rerun")[-1]
    assert card.path["d"].count("M") == 100


def test_a_withheld_rerun_shows_its_verdict_and_nothing_that_the_runner_wrote(client):
    run = publish_measured()
    FakeRunner().rerun(run, status="runtime_error", cause="A leaked secret")
    append_event(Run, [Rerun.objects.get().run_id], "withheld", "It holds a secret")
    for path in (run.get_absolute_url(), f"/api/v1/runs/{run.id}"):
        assert "leaked" not in client.get(path).text


@pytest.mark.any_database
def test_a_restored_confirmation_counts_only_for_a_runner_enrolled_here(client, tmp_path):
    with then_an_empty_database():
        run, runner = publish_measured(candidate="class ModelNew: pass"), FakeRunner()
        runner.rerun(run)
        export_catalog(tmp_path / "catalog.jsonl")
    import_source("manifests", str(tmp_path / "catalog.jsonl"))
    assert level(run) == "reproducible"
    assert "Its runner is not enrolled at this site" in words(client.get(run.get_absolute_url()))
    again = FakeRunner(key=runner.key)
    assert level(run) == "verified"
    assert again.take(fresh(run))["candidate"]


@pytest.mark.parametrize(
    ("tamper", "found"),
    [
        (lambda: Rerun.objects.update(verdict="confirmed"), "verdict is confirmed, should be not_reproduced"),
        (lambda: Artifact.objects.filter(pk=Rerun.objects.get().run.logs_file_id).update(content=b"{}"), "not intact"),
        (
            lambda: Confirmation.objects.create(
                rerun=Rerun.objects.get().run, run=Rerun.objects.get().original, at=timezone.now()
            ),
            "is stored, and nothing gives it",
        ),
    ],
)
@pytest.mark.any_database
def test_verify_catalog_finds_what_was_set_by_hand(tamper, found):
    FakeRunner().rerun(publish_measured(), 5_000_000)
    tamper()
    assert found in "\n".join(find_differences())


def test_many_reruns_cost_no_more_queries(client, django_assert_max_num_queries):
    run, runner = publish_measured(), FakeRunner()
    for number in range(5):
        runner.rerun(run, 1_000_000 + number)
    for path, queries in ((run.get_absolute_url(), 7), (f"/runs/{run.id}/reruns", 4), ("/reruns", 4)):
        with django_assert_max_num_queries(queries):
            assert "onfirmed" in words(client.get(path))


def test_a_signed_result_gives_the_same_run_in_every_release():
    """An export's reruns are recognised by this digest."""
    when, key = "2026-01-01T00:00:00.000Z", Ed25519PrivateKey.from_private_bytes(bytes(32))
    run, runner = publish_measured(measuredAt=when), FakeRunner(key=key)
    job = runner.take(run) | {"id": "00000000-0000-0000-0000-000000000000", "nonce": "0"}
    job = {name: job[name] for name in FIRST_TERMS}
    signed = SignedResult.model_validate(runner.sign(job, measuredAt=when))
    assert entry_for(signed, run.to_entry(), "any name").run.digest == PINNED
