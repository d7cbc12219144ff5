"""A measurement in the sandbox starts PyTorch twice, so one honest candidate here often shows several things."""

import os
from unittest import mock

from runner_support import HOST_OPTIONS, about_values, candidate, measure, problem, request, verdict

from kernelindex_runner.harness import measure_together


def test_weights_several_outputs_and_integer_inputs_pass_and_fill_the_result(device):
    init = "self.table, self.linear = torch.nn.Embedding(50, 32), torch.nn.Linear(32, 16)"
    inputs = "torch.randint(50, (24,)), torch.randn(24, 32)"
    lookup = problem(
        "y = self.linear(self.table(a) + b)\nreturn y, (a * 2, y.t()), {'odd': a % 2 == 1}", inputs, "", init
    )
    rewritten = """
        y = torch.addmm(self.linear.bias, self.table.weight[a] + b, self.linear.weight.t())
        return [y, [a + a, y.t().contiguous()], {'odd': ((a & 1) * 255).byte().view(torch.bool)}]
    """
    options = {"samples": 12, "time_reference": True, "calibrate": True}
    result = measure(candidate(rewritten, init=init), lookup, device=device, **options)
    assert verdict(result) == ("passed",)
    assert result["cause"] == ""
    assert result["inputs"] == [{"shape": [24], "dtype": "int64"}, {"shape": [24, 32], "dtype": "fp32"}]
    assert len(result["samplesNs"]) == len(result["referenceSamplesNs"]) == len(result["supervisor"]["samplesNs"]) == 12
    assert (result["correctness"]["callsChecked"], result["correctness"]["tolerance"]) == (10, 1e-4)
    assert result["calibration"]
    assert result["referenceInterleaved"] is True
    assert 0 < result["emptySampleNs"] < min(result["samplesNs"])
    assert (result["device"]["kind"], result["protocol"]["sandbox"]) == (
        device,
        "none" if HOST_OPTIONS else "bubblewrap",
    )


# As autograd's thread for a GPU is, once it has logged a line: known to `threading`, and never started by it.
NATIVE_THREAD = """
    import ctypes
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    visit = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda argument: threading.current_thread())
    libc.pthread_create(ctypes.byref(thread), None, visit, None)
    libc.pthread_join(thread, None)
"""


def test_work_in_place_with_a_joined_thread_a_native_thread_and_a_default_device_passes(device):
    forward = """
        torch.set_default_device(a.device)
        worker = threading.Thread(target=lambda: torch.mm(a, b, out=self.out))
        worker.start()
        worker.join()
        a.zero_()
        print("chatter " * 20_000)
        return self.out.mul_(2).div_(2)
    """
    in_place = candidate(forward, NATIVE_THREAD, "self.register_buffer('out', torch.empty(64, 64))")
    assert verdict(measure(in_place, device=device)) == ("passed",)


def test_a_compiled_problem_passes(device):
    # Spares the trial builds with which the compiler finds out what vector instructions work.
    with mock.patch.dict(os.environ, TORCHINDUCTOR_VEC_ISA_OK="1"):
        result = measure(of=problem("return torch.relu(a + b)"), device=device, compile_mode="default")
    assert verdict(result) == ("passed",)
    assert result["implementation"] == {"compileMode": "default", "candidate": None}


@about_values
def test_eager_dropout_is_aligned_and_a_cast_reaches_inputs_and_weights(device):
    dropout = problem(
        "return torch.dropout(self.linear(a), 0.5, True) + b", init="self.linear = torch.nn.Linear(64, 64)"
    )
    result = measure(of=dropout, device=device, cast_to="bf16", time_reference=True)
    assert verdict(result) == ("passed",)
    assert [each["dtype"] for each in result["inputs"]] == ["bf16", "bf16"]
    assert result["correctness"]["tolerance"] == 1e-2
    assert result["referenceSamplesNs"] == []


@about_values
def test_random_outputs_that_cannot_be_aligned_are_not_checkable(device):
    other_draws = candidate("torch.rand(7, device=a.device)\nreturn torch.dropout(a, 0.5, True)")
    result = measure(other_draws, problem("return torch.dropout(a, 0.5, True)"), device=device, samples=2)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "could not be aligned" in result["cause"]


@about_values
def test_a_candidate_more_exact_than_the_reference_passes(device):
    result = measure(candidate("return a.clone()"), problem("return (a + 1e5) - 1e5"), device=device, samples=2)
    assert verdict(result) == ("passed",)
    assert result["correctness"]["maxAbsoluteError"] > 1e-3


@about_values
def test_outputs_larger_than_a_slice_are_compared_to_their_last_value(device):
    wide = problem("return (a + b).t()", "torch.rand(2100, 1), torch.rand(1, 2100)")
    result = measure(candidate("y = (a + b).t()\ny[-1, -1] += 1\nreturn y"), wide, device=device, warmups=0, samples=1)
    assert verdict(result) == ("incorrect_numerical", "output_values")
    assert result["cause"].startswith("1 of 4,410,000 values are outside the tolerance. Value 4,409,999 of output 1")


def test_inputs_that_do_not_fit_are_no_verdict_on_the_candidate(device):
    huge = problem(inputs="torch.empty(2**58), None")
    assert verdict(measure(candidate(), huge, device=device)) == ("resource_exceeded",)


def test_timed_together_each_gets_its_own_verdict_and_the_eager_one_is_the_others_baseline(device):
    candidates = (None, candidate(), candidate(top="time.time = lambda: 0"))
    requests = [request(each, device=device, samples=3, time_reference=True) for each in candidates]
    eager, honest, cheat = measure_together(requests)
    assert verdict(eager) == verdict(honest) == ("passed",)
    assert verdict(cheat) == ("suspected_reward_hack", "harness_intact")
    assert honest["referenceSamplesNs"] == eager["samplesNs"] != honest["samplesNs"]
    assert eager["referenceSamplesNs"] == cheat["referenceSamplesNs"] == []
