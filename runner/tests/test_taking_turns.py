"""Implementations that are timed side by side."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from runner_support import candidate, problem

from kernelindex_runner.harness import Request, measuring
from kernelindex_runner.harness.job import Job
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.harness.turns import paused


def test_a_process_stands_still_while_it_is_paused():
    with subprocess.Popen([sys.executable, "-S", "-c", "print(input())"], stdin=-1, stdout=-1, text=True) as process:
        with paused(SimpleNamespace(process=process)):
            with pytest.raises(subprocess.TimeoutExpired):
                process.communicate("hello\n", timeout=0.2)
            assert Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].startswith("T")
        assert process.communicate()[0] == "hello\n"


@pytest.fixture
def stage(monkeypatch):
    """Stands in for the sandboxes. `fails(name, others)` says how a job ends at its first sample, if it does."""
    stage = SimpleNamespace(turns=[], alive=set(), fails=lambda name, others: None, fails_to_build=None)

    def turns(job, is_checked, has_company):
        name = "reference" if job.request.is_eager else "candidate"
        job.has_started = True
        stage.turns.append(f"build {name}")
        if name == stage.fails_to_build:
            job.ending = JobEnded("runtime_error", "It broke.")
            return
        stage.alive.add(name)
        try:
            for _ in range(2):
                yield
                if status := stage.fails(name, stage.alive - {name}):
                    job.ending = JobEnded(status, "It broke.")
                    return
                stage.turns.append(name)
            job.calls = job.result.fields["samplesNs"] = [len(name)] * 2
        finally:
            stage.alive.remove(name)

    monkeypatch.setattr(Job, "turns", turns)
    monkeypatch.setattr(Job, "check", lambda job: None)
    monkeypatch.setattr(measuring, "sandbox_problem", lambda *arguments: None)
    monkeypatch.setattr(
        measuring, "describe_environment", lambda *arguments: {"protocol": {}, "device": {}, "software": {}}
    )
    return stage


def measure_beside_the_reference(**options):
    return measuring.measure(Request(problem(), candidate=candidate(), time_reference=True, calibrate=False, **options))


def test_samples_alternate_once_both_are_warm(stage):
    result = measure_beside_the_reference()
    assert stage.turns == ["build candidate", "build reference", "candidate", "reference", "candidate", "reference"]
    assert (result["referenceSamplesNs"], result["referenceInterleaved"]) == ([9, 9], True)


@pytest.mark.parametrize("loser", ["candidate", "reference"])
@pytest.mark.parametrize("status", ["resource_exceeded", "runtime_error"])
def test_two_that_do_not_fit_together_are_timed_one_after_the_other(stage, loser, status):
    stage.fails = lambda name, others: status if name == loser and others else None
    result = measure_beside_the_reference()
    assert (result["status"], result["referenceSamplesNs"]) == ("passed", [9, 9])
    assert "referenceInterleaved" not in result


@pytest.mark.parametrize(("seconds", "status"), [(600, "runtime_error"), (1e-9, "resource_exceeded")])
def test_an_error_in_company_is_blamed_only_once_it_has_happened_alone(stage, seconds, status):
    stage.fails = lambda name, others: "runtime_error" if name == "candidate" else None
    assert measure_beside_the_reference(time_limit_seconds=seconds)["status"] == status


def test_a_reference_that_cannot_be_timed_only_costs_the_speed_up(stage):
    stage.fails = lambda name, others: "resource_exceeded" if name == "reference" else None
    result = measure_beside_the_reference()
    assert (result["status"], result["referenceSamplesNs"]) == ("passed", [])


def test_a_candidate_that_fails_alone_gets_no_reference_and_no_second_try(stage):
    stage.fails_to_build = "candidate"
    assert measure_beside_the_reference()["status"] == "runtime_error"
    assert stage.turns == ["build candidate"]
