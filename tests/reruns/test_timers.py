"""Reruns across the runner's two CUDA timers, and of figures whose cache policy history tells."""

from collections import Counter
from dataclasses import replace

import pytest

from attestations.models import Report
from reruns.display.explanations import explain_verdict
from reruns.models import Job, Rerun
from reruns.results.methods import Method, is_timed_differently, method_of_run
from reruns.results.signed import Payload, Terms
from reruns.results.verdicts import judge
from runs.catalog.verify import find_differences
from runs.manifests.runner_result import Result
from runs.models import Run
from sources.imports.empty_catalog import load_starter
from tests.support.kernelbench import published_entries
from tests.support.reruns import FakeRunner, make_result, publish_measured, queued
from tests.support.web import words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
WAITING = {}


def test_the_queued_timer_is_a_protocol_of_its_own_and_pages_say_what_it_is(client):
    waited, run = publish_measured(39_000), publish_measured(7_000, **queued(runnerVersion="0.1.0"))
    assert waited.group.protocol_id != run.group.protocol_id
    assert "so that Python and the launch count too" in words(client.get(waited.get_absolute_url()))
    assert "need not wait for Python; an empty call reads 2.30 µs" in words(client.get(run.get_absolute_url()))
    assert FakeRunner().rerun(run, 7_100, **queued(emptySampleNs=1_900)) == "confirmed"
    assert "an empty call reads 1.90 µs" in words(client.get(run.get_absolute_url()))
    (rerun,) = client.get(f"/api/v1/runs/{run.id}").json()["reruns"]
    assert (rerun["timer"], rerun["emptySampleNs"], rerun["speedUp"]) == ("cuda_events_queued", 1_900, None)


@pytest.mark.parametrize(
    ("claimed", "then", "measured", "now", "verdict", "said"),
    [
        (7_000, queued(), 39_000, WAITING, "differs", "timed differently"),
        (39_000, WAITING, 7_000, queued(), "differs", "timed differently"),
        (39_000, WAITING, 90_000, WAITING, "differs", "count the host's time too"),
        (39_000, WAITING, 5_000_000, WAITING, "not_reproduced", "alike"),
        (7_000, queued(), 9_000, queued(), "not_reproduced", "alike"),
    ],
)
def test_only_a_like_timer_that_can_tell_refutes_a_run(client, claimed, then, measured, now, verdict, said):
    run = publish_measured(claimed, **then)
    assert FakeRunner().rerun(run, measured, **now) == verdict
    assert said in words(client.get(run.get_absolute_url()))
    assert Report.objects.count() == (verdict == "not_reproduced")


def test_a_verdict_on_a_short_kernel_from_a_job_of_an_earlier_release_stands():
    run, runner = publish_measured(39_000), FakeRunner()
    job = runner.take(run)
    del job["shortKernelNs"]
    Job.objects.update(terms_json=Terms.model_validate(job).model_dump_json(exclude_unset=True))
    assert runner.post("results", runner.sign(job, 90_000)).json()["verdict"] == "not_reproduced"
    assert list(find_differences()) == []


def test_kernelbenchs_hosts_have_the_cache_policy_of_the_commit_that_recorded_them():
    found = Counter((entry.provenance.machine, method_of_run(entry).cache) for entry in published_entries())
    assert set(found) == {("Lambda Labs", "warm"), ("Modal", "flushed")}
    modal = next(entry for entry in published_entries() if entry.provenance.machine == "Modal")
    later = modal.provenance.recorded.model_copy(update={"sha": "a" * 40})
    for change in ({"recorded": None}, {"recorded": later}, {"is_local": True}):
        assert method_of_run(replace(modal, provenance=modal.provenance.model_copy(update=change))) == Method()


def test_a_verdict_on_a_kernelbench_run_names_its_cache_only_where_that_differs():
    terms = FakeRunner().take(publish_measured())
    load_starter()
    said = {}
    for machine in ("Lambda Labs", "Modal"):
        run = Run.objects.with_manifests().filter(source="kernelbench", machine=machine).earliest("digest")
        result = make_result(3 * run.latency_ns, inputs=[], **queued(device={"name": run.group.environment.gpu}))
        original, payload = run.to_entry(), Payload(job=terms, result=Result.model_validate(result))
        judgement = judge(original, payload, code_was_read=False)
        assert judgement.verdict == "differs"
        assert is_timed_differently(original, payload.result) == (machine == "Lambda Labs")
        said[machine] = explain_verdict(Rerun(**vars(judgement)), original, payload)
    assert said["Lambda Labs"].endswith("its cache was warm, and is flushed here.")
    assert "the run records no version of PyTorch, the driver, CUDA" in said["Modal"]
    assert "cache" not in said["Modal"]
