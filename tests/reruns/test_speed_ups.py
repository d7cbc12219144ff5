"""A claimed speed-up is held against the one that a rerun measured, and never moves a level."""

from dataclasses import replace

import pytest

from attestations.models import Report
from reruns.results.signed import Payload
from reruns.results.speed_ups import compare_speed_ups
from runs.manifests.run import SourceNative
from runs.models import Run
from sources.imports.importing import import_source
from tests.support.entries import fresh, make_entry
from tests.support.kernelbench import FakeUpstream, timing
from tests.support.reruns import H100, FakeRunner, publish_measured, queued
from tests.support.web import words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
KERNEL = "class ModelNew: pass"
OTHER_DRIVER = {"software": {"driver": "2.0"}}


def newest_rerun(client, run):
    reruns = client.get(f"/api/v1/runs/{run.id}").json()["reruns"]
    return max(reruns, key=lambda rerun: rerun["observedAt"])


def test_a_speed_up_that_holds_is_shown_with_both_figures_and_raises_no_level(client):
    run, runner = publish_measured(1_000_000, candidate=KERNEL, **queued(3_000_000)), FakeRunner()
    assert runner.rerun(run, 2_000_000, **queued(6_600_000, **OTHER_DRIVER)) == "differs"
    assert newest_rerun(client, run)["speedUp"] == {"published": 3.0, "measured": 3.3, "holds": True}
    for address in (run.get_absolute_url(), run.reruns.get().run.get_absolute_url()):
        text = words(client.get(address))
        assert "Speed-up holds" in text
        assert "holds: 3.30× here, with the two timed in turns, against the published 3.00×" in text
    assert fresh(run).evidence == "reproducible"

    runner.rerun(run, 2_000_000, **queued(6_700_000, **OTHER_DRIVER))
    rerun = newest_rerun(client, run)
    assert rerun["speedUp"]["holds"] is False
    assert "differs too: 3.35× here" in rerun["explanation"]

    runner.rerun(run, 2_000_000, **queued(6_000_000, protocol={"sandbox": "none"}))
    assert "ran without a sandbox" in newest_rerun(client, run)["explanation"]
    assert "speed-up over the reference holds" in Report.objects.get().body


def test_no_speed_up_is_compared_without_a_claim_an_interleaved_reference_and_a_sound_rerun(client):
    claiming, runner = publish_measured(candidate=KERNEL, **queued(3_000_000)), FakeRunner()
    silent = publish_measured(problem="class Model: 'silent'", candidate=KERNEL, **queued())
    for run, changes in [
        (silent, queued(6_000_000)),
        (claiming, queued(referenceSamplesNs=[6_000_000] * 100)),
        (claiming, queued(6_000_000, calibration={"afterNs": 2000})),
    ]:
        runner.rerun(run, 2_000_000, **changes)
        assert newest_rerun(client, run)["speedUp"] is None


def test_a_kernelbench_run_claims_the_ratio_of_means_over_its_groups_eager_run(client, tmp_path):
    upstream, problem = FakeUpstream(tmp_path / "upstream"), "level1/19_ReLU.py"
    upstream.problems({problem: timing(8.0, hardware=H100)})
    upstream.timings({problem: timing(4.0, hardware=H100)}, mode="torch_compile_inductor_default")
    upstream.commit()
    import_source("kernelbench", str(upstream.path))
    run = Run.objects.with_manifests().get(rank=1)
    # The medians' ratio is 1.
    slow_once = queued(1, samplesNs=[1_000_000] * 100, referenceSamplesNs=[1_000_000] * 99 + [101_000_000])
    assert FakeRunner().rerun(run, **slow_once) == "differs"
    assert newest_rerun(client, run)["speedUp"] == {"published": 2.0, "measured": 2.0, "holds": True}


@pytest.mark.parametrize(("reference_ms", "claimed"), [(0.5, 5.0), (-0.5, None), (1e300, None)])
def test_a_trace_claims_its_speed_up_over_the_definitions_reference(reference_ms, claimed):
    runner, entry = FakeRunner(), make_entry(100_000)
    job = runner.take(publish_measured())
    payload = Payload.model_validate({"job": job, "result": runner.result_of(job, 200_000, **queued(1_000_000))})
    native = SourceNative(source="flashinfer", metrics={"reference_latency_ms": reference_ms})
    run = entry.run.model_copy(update={"spec": entry.run.spec.model_copy(update={"source_native": native})})
    found = compare_speed_ups(replace(entry, run=run), payload, eager_ns=None)
    assert (found and found.published) == claimed


def test_a_small_speed_up_that_turns_into_a_slow_down_does_not_hold(client):
    run = publish_measured(1_000_000, candidate=KERNEL, **queued(1_070_000))
    FakeRunner().rerun(run, 2_000_000, **queued(1_960_000, **OTHER_DRIVER))
    assert newest_rerun(client, run)["speedUp"] == {"published": 1.07, "measured": 0.98, "holds": False}
