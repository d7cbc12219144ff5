import pytest

from runs.policy.caveats import is_spread_unknown
from tests.sources.kernelbench_files.files import GPU, correct, results_of, write_evaluation, write_timings


@pytest.fixture(params=["eval", "timing"])
def result_with(request, tmp_path):
    def result_with(statistics):
        if request.param == "eval":
            path = write_evaluation(tmp_path, {19: correct(4.5) | {"runtime_stats": statistics}})
        else:
            path = write_timings(tmp_path, {"19_ReLU.py": statistics})
        return results_of(request.param, path, gpu=GPU)[0]

    return result_with


@pytest.mark.parametrize(
    ("more", "samples", "further", "spread_unknown"),
    [
        ({}, None, {}, True),
        ({"num_trials": 20}, 20, {}, True),
        ({"std": None, "min": None, "max": None, "num_trials": None}, None, {}, True),
        ({"std": 0.5}, None, {}, False),
        ({"min": 4, "max": 5}, None, {"minimum": 4_000_000, "maximum": 5_000_000}, False),
        ({"std": 0.5, "num_trials": 4}, 4, {"confidence95": [4_010_000, 4_990_000]}, False),
    ],
)
def test_a_mean_is_published_with_what_came_with_it_and_no_more(result_with, more, samples, further, spread_unknown):
    run = result_with({"mean": 4.5} | more).run.spec
    assert (run.timing.samples, run.timing.latency_ns.to_json()) == (samples, {"mean": 4_500_000} | further)
    assert is_spread_unknown(run) == spread_unknown


@pytest.mark.parametrize(
    ("more", "reason"),
    [({"min": 5}, "below min"), ({"max": 4}, "above max"), ({"std": -1}, "negative"), ({"num_trials": 0}, "positive")],
)
def test_what_came_with_it_is_still_checked(result_with, more, reason):
    assert reason in result_with({"mean": 4.5} | more).reason


def test_statistics_without_a_mean_take_the_runtime_and_a_median_is_not_taken_for_one(tmp_path):
    path = write_evaluation(tmp_path, {19: correct(4.5) | {"runtime_stats": {"hardware": GPU, "num_trials": 5}}})
    assert results_of("eval", path)[0].run.spec.timing.primary_ns == 4_500_000
    [skipped] = results_of("timing", write_timings(tmp_path, {"19_ReLU.py": {"median": 4.5}}))
    assert skipped.reason == "mean is missing"
