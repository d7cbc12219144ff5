"""Who queues a job, and which runner gets it."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from reruns.jobs.queueing import queue_by_schedule
from reruns.kinds.plans import plan_for
from reruns.models import Job, Runner
from runs.catalog.lifecycle import append_event, retract
from runs.manifests.fields import format_instant
from runs.models import Run
from tests.support.cast import act, signed_in
from tests.support.reruns import H100, FakeRunner, dispatch, publish_measured, queue
from tests.support.web import words

pytestmark = pytest.mark.django_db


def lapse():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    dispatch()


@pytest.mark.parametrize(
    "other", [{"kind": "cpu", "name": "AMD EPYC"}, {"kind": "cpu", "name": H100}, {"name": "NVIDIA H100 80GB HBM3"}]
)
def test_only_matching_hardware_gets_a_job_and_the_queue_says_why_it_waits(client, other):
    run = publish_measured()
    assert FakeRunner("other", **other).take(run) is None
    assert "no H100 PCIe runner is online" in words(client.get("/reruns"))
    runner = FakeRunner("right", name="H100 PCIe")
    dispatch()
    assert runner.claim()["run"] == run.digest
    assert "running on right, try 1 of 3" in words(client.get("/reruns"))


def test_a_runner_that_has_fallen_silent_gets_nothing():
    FakeRunner()
    Runner.objects.update(last_seen_at=timezone.now() - timedelta(hours=1))
    queue(publish_measured())
    dispatch()
    assert Job.objects.get().state == "waiting"


def test_a_job_has_three_tries_however_they_end(client):
    run, runner = publish_measured(), FakeRunner()
    first = runner.take(run)
    assert runner.post(f"jobs/{first['id']}/lease", {"nonce": first["nonce"]}).status_code == 200
    lapse()
    second = runner.claim()
    assert second["nonce"] != first["nonce"]
    runner.post(f"jobs/{second['id']}/release", {"nonce": second["nonce"], "cause": "Disk full"})
    dispatch()
    assert runner.claim()
    lapse()
    assert runner.claim() is None
    assert "Given up after 3 tries" in words(client.get(run.get_absolute_url()))


def test_a_run_that_is_retracted_while_it_waits_is_not_measured():
    run, runner = publish_measured(), FakeRunner()
    queue(run)
    retract(run, "Wrong")
    dispatch()
    assert (runner.claim(), Job.objects.get().state) == (None, "abandoned")


def test_a_request_waits_for_a_moderator_who_must_also_approve_a_problem_that_is_not_upstreams():
    run, runner, user, moderator = publish_measured(), FakeRunner(), signed_in(), signed_in("moderator")
    for _ in range(2):
        user.post(f"/runs/{run.id}/reruns/new", {"motive": "It looks too fast"})
    dispatch()
    assert runner.claim() is None
    assert "waiting for a moderator's approval" in words(user.get("/account"))
    assert "too fast" not in user.get("/reruns").text
    assert "too fast" in moderator.get(f"/admin/reruns/job/{Job.objects.get().id}/change/").text
    assert "no moderator has approved it" in act(moderator, Job.objects.all(), "approve").text
    act(moderator, Job.objects.all(), "approve_problem")
    dispatch()
    assert runner.claim()["tolerances"]["fp32"] == 1e-4


def test_a_declined_request_shows_the_reason_and_can_be_made_again():
    run, user = publish_measured(), signed_in()
    user.post(f"/runs/{run.id}/reruns/new", {"motive": ""})
    act(signed_in("moderator"), Job.objects.all(), "decline", "No such GPU <here>")
    assert re.search("declined .* No such GPU <here> Request a rerun", words(user.get(run.get_absolute_url())))


def test_the_schedule_queues_disputed_then_stale_leaders_within_its_budget(settings, monkeypatch):
    monkeypatch.setattr("runs.queries.shown_leaders.RECORDS_ON_HOME_PAGE", 0)
    settings.RERUNS_PER_DAY = 2

    def measured(number, days, **changes):
        when = format_instant(timezone.now() - timedelta(days=days))
        run = publish_measured(**{"problem": f"# {number}", "measuredAt": when} | changes)
        queue(run)
        return run

    recent, disputed, oldest, old = measured(1, 1), measured(2, 1), measured(3, 400), measured(4, 300)
    measured(3, 500, latency=9_000_000, compile_mode="default")
    measured(5, 500, device={"name": "NVIDIA B200"})
    publish_measured(problem="# Unapproved", measuredAt="2020-01-01T00:00:00.000Z")
    Job.objects.all().delete()
    append_event(Run, [disputed.id], "disputed", "Doubtful")
    FakeRunner()
    for _ in range(2):
        queue_by_schedule()
    assert {job.run_id for job in Job.objects.all()} == {disputed.id, oldest.id}
    settings.RERUNS_PER_DAY = 20
    queue_by_schedule()
    assert {job.run_id for job in Job.objects.all()} == {disputed.id, oldest.id, old.id} - {recent.id}


def test_only_an_administrator_enrols_and_revokes():
    moderator, root = signed_in("moderator"), signed_in("root", "administrator")
    assert moderator.post("/admin/reruns/runner/add/", {"name": "a"}).status_code == 403
    assert (
        "kernelindex-runner enroll http://testserver kir_" in root.post("/admin/reruns/runner/add/", {"name": "a"}).text
    )
    act(moderator, Runner.objects.all(), "revoke")
    assert Runner.objects.get().state == "invited"
    act(root, Runner.objects.all(), "revoke")
    assert Runner.objects.get().state == "revoked"


def test_a_rerun_and_a_reproduction_skip_the_physical_bound_alike(client, monkeypatch):
    monkeypatch.setattr("reruns.kinds.base.reads_all_inputs", lambda family, workload: False)
    run = publish_measured()
    assert FakeRunner().take(run)["readsAllInputs"] is False
    assert client.get(f"/api/v1/runs/{run.id}/reproduction").json()["terms"]["readsAllInputs"] is False


@pytest.mark.parametrize(("dtype", "cast_to"), [("int64", "fp16"), ("fp16", None), ("fp32", "fp32")])
@pytest.mark.any_database
def test_a_rerun_casts_as_its_original_did_whatever_the_inputs(dtype, cast_to):
    run = publish_measured(inputs=[{"shape": [8], "dtype": dtype}], protocol={"castTo": cast_to})
    assert FakeRunner().take(run)["castTo"] == cast_to


def test_a_rerun_of_an_upstream_run_casts_to_the_precision_of_its_workload():
    run = publish_measured(inputs=[{"shape": [8], "dtype": "bf16"}])
    run.group.is_strict = False
    assert plan_for(run).cast_to == "bf16"


@pytest.mark.parametrize(
    ("status", "days", "is_queued"),
    [("runner_fault", 2, False), ("runner_fault", 4, True), ("resource_exceeded", 4, False)],
)
def test_the_schedule_comes_back_sooner_to_a_run_whose_runner_was_at_fault(status, days, is_queued):
    run = publish_measured(measuredAt="2020-01-01T00:00:00.000Z")
    assert FakeRunner().rerun(run, status=status, cause="There is no CUDA device.") == "inconclusive"
    ended = timezone.now() - timedelta(days=days)
    Job.objects.update(created_at=ended, ended_at=ended)
    queue_by_schedule()
    assert Job.objects.open().exists() == is_queued
