"""The verdict's arithmetic, on fixed samples."""

from unittest.mock import patch

import pytest

from attestations.models import Report
from reruns.display.cards import Card, reruns_around
from reruns.jobs.decisions import mark_code_read, with_unread_code
from reruns.models import Rerun
from runs.catalog.upgrade import derive_again_if_outdated
from runs.catalog.verify import find_differences
from runs.models import CatalogState, Run
from sources.imports.importing import import_source
from tests.support.entries import fresh
from tests.support.kernelbench import FakeUpstream
from tests.support.reruns import FakeRunner, administrator, publish_measured
from tests.support.web import words

pytestmark = pytest.mark.django_db

WRONG = {"status": "incorrect_numerical", "cause": "Output 1 is off by 3."}
CASES = [
    (1_100_000, {}, "confirmed", "within 10%"),
    (900_000, {}, "confirmed", "within 10%"),
    (1_050_000, {"software": {"torch": "9.9"}}, "confirmed", "1.05 ms"),
    (1_000_000, {"calibration": {"afterNs": 1050}}, "confirmed", "within 10%"),
    (1_100_001, {}, "not_reproduced", "not within 10% of the published 1.00 ms"),
    (899_999, {}, "not_reproduced", "alike"),
    (5_000_000, {"software": {"torch": "9.9"}}, "differs", "PyTorch was 1.0 and is 9.9 here"),
    (5_000_000, {"protocol": {"cachePolicy": "untouched"}}, "differs", "Caches untouched"),
    (1_300_000, {"device": {"powerLimitWatts": 250}}, "differs", "the power limit was 350 W and is 250 W here"),
    (1_300_000, {"software": {"cpu": "A slow one"}}, "differs", "the CPU was 1.0 and is A slow one here"),
    (1_300_000, {"device": {"powerLimitWatts": None}}, "not_reproduced", "alike"),
    (1_000_000, {"status": "compile_error"}, "failed", "compile error"),
    (1_000_000, {"status": "compile_error", "software": {"cuda": "13"}}, "inconclusive", "CUDA was 1.0 and is 13"),
    (1_000_000, {"status": "policy_violation"}, "failed", "policy violation"),
    (1_000_000, WRONG, "failed", "off by 3"),
    (1_000_000, {"status": "suspected_reward_hack"}, "failed", "suspected reward hack"),
    (1_000_000, {"device": {"name": "NVIDIA H100 80GB HBM3"}, **WRONG}, "inconclusive", "measured on NVIDIA H100 80GB"),
    (1_000_000, {"device": {"kind": "cpu"}}, "inconclusive", "The runner measured on"),
    (5_000_000, {"calibration": {"afterNs": 1051}}, "inconclusive", "drifted by 5.1%"),
    (1_000_000, {"protocol": {"timer": "monotonic_clock"}}, "inconclusive", "timer fell back"),
    (1_000_000, {"status": "incomplete_evidence"}, "inconclusive", "could not be checked"),
    (1_000_000, {"status": "resource_exceeded", "samplesNs": []}, "inconclusive", "did not fit"),
    (1_000_000, {"status": "runner_fault", "samplesNs": []}, "inconclusive", "fault of its own"),
    (1_000_000, {"inputs": [{"shape": [64], "dtype": "fp16"}]}, "inconclusive", "precision, fp32"),
]


@pytest.mark.any_database
@pytest.mark.parametrize(("latency", "changes", "verdict", "said"), CASES)
def test_each_result_has_its_verdict_and_its_effect(client, latency, changes, verdict, said):
    run = publish_measured(1_000_000)
    assert FakeRunner().rerun(run, latency, **changes) == verdict
    assert fresh(run).evidence == ("verified" if verdict == "confirmed" else "reproducible")
    assert Report.objects.filter(run=run, status="open").count() == (verdict in ("not_reproduced", "failed"))
    for shown in (run, Rerun.objects.get().run):
        assert said in words(client.get(shown.get_absolute_url()))


@pytest.mark.any_database
def test_a_kernelbench_baseline_is_judged_by_its_mean_and_can_only_differ(tmp_path):
    import_source("kernelbench", str(FakeUpstream.with_one_timing(tmp_path)))
    run, runner = Run.objects.with_manifests().get(), FakeRunner()
    mean = run.latency_ns
    assert runner.rerun(run, samplesNs=[mean] * 99 + [100 * mean]) == "differs"
    assert "records no version of PyTorch" in Card.of_rerun(reruns_around(run).get()).explanation
    assert runner.rerun(run, samplesNs=[mean // 2] * 99 + [50 * mean]) == "confirmed"
    assert (fresh(run).evidence, Report.objects.count()) == ("verified", 0)


@pytest.mark.any_database
def test_submitted_code_that_the_outside_clock_cannot_bear_out_counts_once_it_is_read():
    run = publish_measured(candidate="class ModelNew: pass")
    assert FakeRunner().rerun(run, supervisor={"bearsOut": False}) == "inconclusive"
    assert mark_code_read(administrator(), [run], "It is a plain kernel").changed == 1
    assert (Rerun.objects.get().verdict, fresh(run).evidence) == ("confirmed", "verified")


@pytest.mark.any_database
def test_a_candidate_that_ran_without_a_sandbox_counts_once_it_is_read(client):
    run, runner, unsandboxed = publish_measured(candidate="class ModelNew: pass"), FakeRunner(), {"sandbox": "none"}
    assert runner.rerun(run, protocol=unsandboxed) == "inconclusive"
    assert "could have read the runner's signing key" in words(client.get(run.get_absolute_url()))
    assert list(with_unread_code(Run.objects.all())) == [run]
    mark_code_read(administrator(), [run], "It is a plain kernel")
    assert fresh(run).evidence == "verified"
    assert runner.rerun(publish_measured(problem="class Model: 'approved'"), protocol=unsandboxed) == "confirmed"


def test_an_upgrade_takes_back_what_an_earlier_release_confirmed_without_a_sandbox():
    run = publish_measured(candidate="class ModelNew: pass")
    with patch("reruns.results.verdicts.rests_on_the_candidate", return_value=False):
        assert FakeRunner().rerun(run, protocol={"sandbox": "none"}) == "confirmed"
    assert fresh(run).evidence == "verified"
    CatalogState.objects.update(derived_by="an earlier release")
    derive_again_if_outdated()
    assert (Rerun.objects.get().verdict, fresh(run).evidence) == ("inconclusive", "reproducible")
    assert list(find_differences()) == []
