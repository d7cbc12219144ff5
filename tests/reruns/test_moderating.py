"""What moderators are told of reruns, and what becomes of a job whose run is gone."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from reruns.models import Job, Runner
from runs.catalog.lifecycle import append_event
from runs.manifests.fields import format_instant
from runs.models import Run
from tests.support.cast import act, signed_in
from tests.support.entries import fresh
from tests.support.reruns import FakeRunner, dispatch, publish_measured, queue
from tests.support.web import page, words

pytestmark = pytest.mark.django_db

CANDIDATE = "class ModelNew: pass"


@pytest.fixture
def moderator():
    return signed_in("moderator")


def waiting_for(moderator):
    return {link.text.strip(): link["href"] for link in page(moderator.get("/admin/")).select("#waiting a")}


@pytest.mark.any_database
def test_moderators_are_told_of_a_request_once(moderator, mailoutbox):
    run, user = publish_measured(), signed_in()
    replies = [user.post(f"/runs/{run.id}/reruns/new", {"motive": "Too good"}, follow=True) for _ in range(2)]
    assert "already requested, so your request was not added" in replies[1].text
    (mail,), job = mailoutbox, Job.objects.get()
    assert mail.to == [moderator.user.email] and f"/admin/reruns/job/{job.id}/change/" in mail.body
    assert str(job.id) in moderator.get(waiting_for(moderator)["Requests for reruns: 1"]).text
    assert "Too good" in moderator.post("/admin/reruns/job/", {"action": "decline", "_selected_action": job.id}).text
    assert "No H100 PCIe runner is enrolled" in act(moderator, [job], "approve_problem").text
    assert waiting_for(moderator) == {}


def test_moderators_are_led_to_the_code_that_waits_for_their_reading(moderator, mailoutbox):
    run = publish_measured(candidate=CANDIDATE)
    FakeRunner().rerun(run, supervisor={"bearsOut": False})
    (mail,) = (mail for mail in mailoutbox if mail.to == [moderator.user.email])
    assert f"/admin/runs/run/{run.id}/change/" in mail.body
    listed = page(moderator.get(waiting_for(moderator)["Reruns whose code waits to be read: 1"]))
    assert [box["value"] for box in listed.select(".action-select")] == [str(run.id)]
    asked = page(moderator.post("/admin/runs/run/", {"action": "code_read", "_selected_action": run.id}))
    code = [moderator.get(link["href"]).text for link in asked.select("a[href^='/artifacts/']")]
    assert code == [CANDIDATE, "class Model: pass"]
    act(moderator, [run], "code_read")
    assert (fresh(run).evidence, waiting_for(moderator)) == ("verified", {})


@pytest.mark.parametrize("fate", ["retracted", "superseded", "withheld"])
@pytest.mark.any_database
def test_a_job_ends_when_its_run_can_no_longer_be_rerun(client, fate):
    queue(run := publish_measured(measuredAt=format_instant(datetime.now(UTC) - timedelta(hours=1))))
    if fate == "superseded":
        publish_measured(2_000_000)
    else:
        append_event(Run, [run.id], fate, "A reason")
    assert "runner is online" not in words(client.get("/reruns"))
    dispatch()
    job = Job.objects.get()
    assert job.state == "abandoned"
    assert fate in job.remark


@pytest.mark.any_database
def test_a_lost_token_is_replaced_under_the_same_name_until_the_runner_enrols():
    def invite():
        return root.post("/admin/reruns/runner/add/", {"name": "one"}).text

    root = signed_in("root", "administrator")
    lost = re.search(r"kir_\w+", invite())[0]
    act(root, [Runner.objects.get()], "revoke")
    runner = FakeRunner("one")
    assert (Runner.objects.get().state, runner.enroll(token=lost).json()["code"]) == ("online", "bad_token")
    assert "has enrolled under this name" in invite()
