"""A rerun follows what becomes of its runner and its original."""

from dataclasses import replace

import pytest
from django.utils import timezone

from reruns.jobs.runners import revoke_runners
from reruns.models import Rerun, Runner
from runs.catalog.derive.rebuild import recompute_ranks
from runs.catalog.lifecycle import append_event, restore, retract
from runs.catalog.verify import find_differences
from runs.manifests.provenance import Commit
from runs.models import Run
from runs.models.index import totals_of
from runs.publish import publish
from tests.support.entries import fresh
from tests.support.reruns import FakeRunner, administrator, publish_measured
from tests.support.web import words

pytestmark = pytest.mark.django_db
DRIFTED = {"calibration": {"afterNs": 2000}}


@pytest.fixture
def runner():
    return FakeRunner()


@pytest.fixture
def original(runner):
    """At 1 ms, and confirmed by a rerun at 0.95 ms."""
    run = publish_measured()
    assert runner.rerun(run, 950_000) == "confirmed"
    return run


def answer(client):
    assert list(find_differences()) == []
    return client.get("/api/v1/search?q=softmax").json()


def leading(client):
    return [result["primary"]["value"] for result in answer(client)["groups"]["exact"]]


def records(client):
    return sorted(row["latency_ns"] for row in client.get("/records?format=json").json())


def holders(client):
    return sorted(each["current"]["primary"]["value"] for each in client.get("/api/v1/records").json()["records"])


def test_what_a_revoked_runner_measured_has_no_rank_no_record_and_no_lead(client, original, runner):
    rerun = Rerun.objects.get().run
    assert (leading(client), answer(client)["bestVerified"]["runId"]) == ([950_000], str(original.id))
    revoke_runners(administrator(), [runner.row], "Its key was stolen")
    assert (leading(client), records(client)) == ([1_000_000], [1_000_000])
    cohort = client.get(f"/api/v1/runs/{rerun.id}").json()["cohort"]
    assert (cohort["rank"], cohort["ineligibleReasons"]) == (None, ["RUNNER_REVOKED"])


@pytest.mark.any_database
def test_a_rebuild_follows_a_revocation_that_nothing_has_followed_yet(client, original):
    Runner.objects.update(revoked_at=timezone.now(), revocation_reason="Before the upgrade")
    assert any("should be runner_revoked" in line for line in find_differences())
    recompute_ranks()
    assert leading(client) == [1_000_000]


def test_a_rerun_leaves_and_returns_with_its_original(client, original):
    retract(original, "The kernel skips half its work")
    assert (leading(client), records(client)) == ([], [])
    said = words(client.get("/search?q=softmax"))
    assert "Fastest known" not in said and "original retracted" in said
    restore(original, "It does not")
    assert (leading(client), records(client)) == ([950_000], [950_000, 1_000_000])
    assert answer(client)["groups"]["exact"][0]["notices"] == []


@pytest.mark.any_database
def test_a_rerun_of_a_disputed_run_leads_with_the_dispute_until_it_is_closed(client, original):
    append_event(Run, [original.id], "disputed", "It may cache")
    [result] = answer(client)["groups"]["exact"]
    assert [(notice["code"], notice["reason"]) for notice in result["notices"]] == [
        ("original_disputed", "It may cache")
    ]
    append_event(Run, [original.id], "dispute_closed", "It does not")
    assert answer(client)["groups"]["exact"][0]["notices"] == []


@pytest.mark.any_database
def test_a_rerun_of_an_older_module_says_that_the_problem_has_changed(client, original):
    entry, later = fresh(original).to_entry(), Commit(sha="a" * 40, at=timezone.now())
    changed = entry.provenance.model_copy(update={"problem_changed": True, "imported": later})
    publish([replace(entry, provenance=changed)])
    [result] = answer(client)["groups"]["exact"]
    assert (result["primary"]["value"], result["notices"][0]["code"]) == (950_000, "problem_changed")


@pytest.mark.any_database
def test_a_rerun_of_a_replaced_run_leads_no_longer_and_stays_in_the_history(client, original, runner):
    newer = publish_measured(1_200_000)
    assert (fresh(original).is_listed, leading(client), holders(client)) == (False, [1_200_000], [1_200_000])
    assert records(client) == [950_000, 1_000_000]
    runner.rerun(newer, 1_250_000)
    assert (holders(client), records(client)) == ([1_200_000, 1_250_000], [950_000, 1_000_000, 1_250_000])


@pytest.mark.any_database
def test_an_inconclusive_or_failed_rerun_leads_neither_its_original_nor_a_confirming_rerun(client, runner):
    original = publish_measured()
    assert runner.rerun(original, 500_000, **DRIFTED) == "inconclusive"
    assert runner.rerun(original, 400_000, status="incorrect_numerical", cause="Wrong") == "failed"
    assert leading(client) == holders(client) == records(client) == [1_000_000]
    unsure = Run.objects.get(latency_ns=500_000)
    assert client.get(f"/api/v1/runs/{unsure.id}").json()["cohort"]["headRunId"] is None
    assert totals_of(f"project:{unsure.implementation.project.slug}").groups == 1
    runner.rerun(original, 1_050_000)
    assert (fresh(original).evidence, leading(client)) == ("verified", [1_000_000])
    standings = Run.objects.filter(source="reruns", rank__isnull=False).order_by("rank")
    assert list(standings.values_list("latency_ns", "rank", "holds_record")) == [
        (1_050_000, 1, True),
        (500_000, 2, False),
    ]


@pytest.mark.any_database
def test_of_equal_figures_the_verified_one_leads(client, runner):
    runner.rerun(original := publish_measured())
    assert answer(client)["groups"]["exact"][0]["runId"] == str(original.id)
