"""The arithmetic of the checks on time, on fixed samples."""

import pytest
from runner_support import candidate, problem

from kernelindex_runner.harness import Request
from kernelindex_runner.harness.result import JobEnded, ResultBuilder
from kernelindex_runner.harness.session import Call
from kernelindex_runner.harness.timing_checks import check_physical_bound, check_supervisor_clock
from kernelindex_runner.summary import confidence_interval

MS = 1_000_000


def new_result(request):
    environment = {"protocol": {"cpuThreads": 1}, "device": {"kind": request.device}, "software": {}}
    return ResultBuilder(request, environment, sandboxed=True)


def supervise(claimed_ms, seen_ms, empty_ms=1, is_eager=False, **options):
    result = new_result(Request(problem(), candidate=None if is_eager else candidate(), **options))
    times = zip(claimed_ms, seen_ms, strict=True)
    calls = [Call(0, int(ours * MS), int(seen * MS), [], "", biased=False) for ours, seen in times]
    check_supervisor_clock(result, calls, [empty_ms * MS] * 3)
    return result.finished()


def test_long_calls_are_borne_out_less_the_cost_of_an_empty_call():
    assert supervise([50, 52], [51, 54])["supervisor"] == {
        "samplesNs": [50 * MS, 53 * MS],
        "emptyCallNs": MS,
        "bearsOut": True,
    }


@pytest.mark.parametrize(
    ("claimed", "seen"),
    [
        pytest.param([0.1] * 8, [1.1] * 8, id="calls shorter than an empty one"),
        pytest.param([10] * 8, [11] * 3 + [900] * 5, id="a machine that stalls on most calls"),
        pytest.param([10] * 8, [21] * 8, id="a gap that a busy machine could explain"),
        pytest.param([50] * 5 + [0.001] * 3, [51] * 8, id="a mean pulled down by a few false samples"),
    ],
)
def test_samples_are_neither_borne_out_nor_failed_with(claimed, seen):
    result = supervise(claimed, seen)
    assert (result["status"], result["supervisor"]["bearsOut"]) == ("passed", False)


@pytest.mark.parametrize("claimed", [10, 200])
def test_samples_far_from_the_supervisors_clock_are_a_suspected_hack(claimed):
    with pytest.raises(JobEnded) as ending:
        supervise([claimed] * 8, [101] * 8)
    assert (ending.value.status, ending.value.check) == ("suspected_reward_hack", "supervisor_clock")


def test_a_gpus_first_call_alone_accuses_nobody():
    result = supervise([1], [200], device="cuda", warmups=0, samples=1)
    assert (result["status"], result["checks"], result["supervisor"]["bearsOut"]) == ("passed", [], False)
    with pytest.raises(JobEnded):
        supervise([1], [200], device="cuda", warmups=1, samples=1)


def test_a_machine_that_stalls_on_every_call_does_not_accuse_the_problems_own_code():
    result = supervise([10] * 8, [101] * 8, is_eager=True)
    assert (result["status"], result["supervisor"]["bearsOut"]) == ("incomplete_evidence", False)


@pytest.mark.parametrize(
    ("options", "sample_ms", "outcomes"),
    [
        ({"candidate": candidate()}, 1, ["passed"]),
        ({"candidate": candidate(), "reads_all_inputs": False}, 0.01, []),
        ({}, 0.01, ["not_checkable"]),
    ],
)
def test_the_physical_bound_accuses_only_a_candidate_that_must_read_its_inputs(options, sample_ms, outcomes):
    request = Request(problem(), peak_bytes_per_second=1e12, **options)
    result = new_result(request)
    check_physical_bound(result, request, [int(sample_ms * MS)], input_bytes=10**9)
    assert [check["outcome"] for check in result.finished()["checks"]] == outcomes


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (10, 2.262), (100, 1.984)])
def test_the_interval_is_students(count, t):
    margin = t / (count - 1) ** 0.5
    assert confidence_interval([99, 101] * (count // 2)) == pytest.approx((100 - margin, 100 + margin), abs=1e-3)
