"""The runner's agent against the site, with the measuring left out."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone
from kernelindex_runner.agent import worker
from kernelindex_runner.agent.client import Refused, SiteDown
from kernelindex_runner.agent.state import State
from kernelindex_runner.cli import main
from kernelindex_runner.doctor import trials
from kernelindex_runner.errors import RunnerError

from reruns.models import Job, Rerun
from runs.models import Artifact
from tests.support.reruns import FakeRunner, dispatch, make_result, publish_measured, queue

pytestmark = pytest.mark.django_db


class Agent:
    """Its own client, and a new worker for every turn, as if it had been restarted."""

    def __init__(self, folder):
        self.folder, self.is_site_up, self.measured = folder, True, 0
        self.runner = FakeRunner(key=State(folder).key())

    def post(self, route, body):
        if not self.is_site_up:
            raise SiteDown("down")
        reply = self.runner.post(route, body)
        if reply.status_code != 200:
            raise Refused(reply.json()["code"], reply.json()["detail"])
        return reply.json()

    def tensor(self, digest):
        raise AssertionError("A module has no recorded inputs.")

    def measure(self, request, **options):
        self.measured += 1
        assert request.hidden_paths == (self.folder,)
        result = make_result(problem=request.problem.text, device=self.runner.device)
        return result | {"problem": result["problem"] | {"fileName": request.problem.file_name}}

    def turn(self):
        dispatch()
        worker.Worker(State(self.folder), self, self.runner.device).take_turn()


@pytest.fixture
def agent(tmp_path, monkeypatch):
    agent = Agent(tmp_path)
    monkeypatch.setattr(worker, "measure", agent.measure)
    queue(publish_measured())
    return agent


@pytest.mark.parametrize("lease_lapses", [False, True])
@pytest.mark.any_database
def test_a_result_outlives_a_site_that_is_down_and_a_restart(agent, lease_lapses):
    agent.turn()
    agent.is_site_up = False
    with pytest.raises(SiteDown):
        agent.turn()
    if lease_lapses:
        Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    agent.is_site_up = True
    for _ in range(2):
        agent.turn()
    assert (Rerun.objects.get().verdict, agent.measured) == ("confirmed", 1)
    assert not list(agent.folder.glob("*/*.json"))


@pytest.mark.any_database
def test_a_result_with_a_wrong_date_says_why_it_was_refused_and_is_measured_again(agent, monkeypatch):
    long_ago = {"measuredAt": "2020-01-01T00:00:00.000Z"}
    monkeypatch.setattr(worker, "measure", lambda request, **options: agent.measure(request) | long_ago)
    agent.turn()
    monkeypatch.setattr(worker, "measure", agent.measure)
    agent.turn()
    assert "Set the runner's clock" in Job.objects.get().remark
    for _ in range(2):
        agent.turn()
    assert (Rerun.objects.get().verdict, agent.measured) == ("confirmed", 2)


def test_a_file_that_is_not_what_its_digest_says_is_never_run(agent):
    Artifact.objects.filter(digest=Job.objects.get().run.implementation.source_file_id).update(content=b"import os")
    agent.turn()
    assert agent.measured == 0
    assert "arrived with the digest" in Job.objects.get().remark


def test_a_machine_that_cannot_measure_stops_after_one_try_and_publishes_no_path(agent, monkeypatch):
    def broken(request, **options):
        raise RunnerError(f"PyTorch cannot be imported by {Path.home()}/python")

    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.setattr(worker, "measure", broken)
    with pytest.raises(RunnerError, match="cannot be imported"):
        agent.turn()
    job = Job.objects.get()
    assert (job.state, job.attempts) == ("waiting", 1)
    assert job.remark.endswith("imported by ~/python")


@pytest.fixture
def trial(monkeypatch):
    """The result of doctor's job on the device: a failure, until the test adds the check that it passes."""
    result = make_result() | {"status": "runner_fault", "cause": "PyTorch finds no GPU.", "checks": []}
    monkeypatch.setattr(trials, "sandbox_failure", lambda: None)
    monkeypatch.setattr(trials, "measure", lambda request, should_stop: result)
    return result


@pytest.mark.parametrize("status", ["runner_fault", "runtime_error"])
@pytest.mark.any_database
def test_a_job_goes_back_unjudged_if_the_device_has_stopped_working(status, agent, trial, monkeypatch):
    failure = {"status": status, "cause": "CUDA error"}
    monkeypatch.setattr(worker, "measure", lambda request, **options: agent.measure(request) | failure)
    with pytest.raises(RunnerError, match="cannot take jobs"):
        agent.turn()
    job = Job.objects.get()
    assert (job.state, job.ended_at, list(agent.folder.glob("*/*.json"))) == ("waiting", None, [])
    assert "finds no GPU" in job.remark

    trial["checks"] = [{"name": "output_values", "outcome": "passed"}]
    agent.turn()
    assert len(list(agent.folder.glob("outbox/*.json"))) == 1


def test_work_claims_no_job_on_a_machine_that_fails_a_required_trial(trial, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(worker.Worker, "work", pytest.fail)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    (tmp_path / "site.json").write_text(json.dumps({"url": "x", "secret": "x", "device": "cuda"}))
    assert main(["work", "--state-dir", str(tmp_path)]) == 1
    assert "cannot take jobs. PyTorch finds no GPU.\nCheck that nvidia-smi" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("site", "limit", "message"),
    [({}, "1G", "site.json: its url"), (dict.fromkeys(["url", "secret", "device"], "x"), "0", "above zero")],
)
def test_work_does_not_start_with_a_damaged_folder_or_no_memory(site, limit, message, tmp_path, capsys):
    (tmp_path / "site.json").write_text(json.dumps(site))
    assert main(["work", "--state-dir", str(tmp_path), "--memory-limit", limit]) == 1
    assert message in capsys.readouterr().err


def test_verify_holds_a_result_to_the_key_that_is_given_even_an_empty_one(agent):
    agent.turn()
    (signed,) = agent.folder.glob("outbox/*.json")
    keys = [agent.runner.row.public_key, "0" * 64, ""]
    assert [main(["verify", str(signed), "--key", key]) for key in keys] == [0, 1, 1]
