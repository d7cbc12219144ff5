"""Every measurement starts PyTorch twice, so one honest candidate here often shows several things."""

import pytest
from runner_support import candidate, measure, problem, verdict


def test_weights_several_outputs_and_integer_inputs_pass_and_fill_the_result(device):
    init = "self.table, self.linear = torch.nn.Embedding(50, 32), torch.nn.Linear(32, 16)"
    inputs = "torch.randint(50, (24,)), torch.randn(24, 32)"
    lookup = problem(
        "y = self.linear(self.table(a) + b)\nreturn y, (a * 2, y.t()), {'odd': a % 2 == 1}", inputs, "", init
    )
    rewritten = """
        y = torch.addmm(self.linear.bias, self.table.weight[a] + b, self.linear.weight.t())
        return [y, [a + a, y.t().contiguous()], {'odd': (a & 1).bool()}]
    """
    result = measure(candidate(rewritten, init=init), lookup, device=device, samples=12, time_reference=True)
    assert verdict(result) == ("passed",)
    assert result["cause"] == ""
    assert result["inputs"] == [{"shape": [24], "dtype": "int64"}, {"shape": [24, 32], "dtype": "fp32"}]
    assert len(result["samplesNs"]) == len(result["referenceSamplesNs"]) == len(result["supervisor"]["samplesNs"]) == 12
    assert (result["correctness"]["callsChecked"], result["correctness"]["tolerance"]) == (10, 1e-4)
    assert result["calibration"]
    assert result["referenceInterleaved"] is True
    assert 0 < result["emptySampleNs"] < min(result["samplesNs"])
    assert (result["device"]["kind"], result["protocol"]["sandbox"]) == (device, "bubblewrap")


def test_work_in_place_on_its_own_buffer_with_a_thread_that_it_joins_passes(device):
    forward = """
        worker = threading.Thread(target=lambda: torch.mm(a, b, out=self.out))
        worker.start()
        worker.join()
        a.zero_()
        print("chatter " * 20_000)
        return self.out.mul_(2).div_(2)
    """
    in_place = candidate(forward, init="self.register_buffer('out', torch.empty(64, 64))")
    assert verdict(measure(in_place, device=device)) == ("passed",)


def test_a_compiled_problem_passes(device, monkeypatch):
    # Spares the trial builds with which the compiler finds out what vector instructions work.
    monkeypatch.setenv("TORCHINDUCTOR_VEC_ISA_OK", "1")
    result = measure(of=problem("return torch.relu(a + b)"), device=device, compile_mode="default")
    assert verdict(result) == ("passed",)
    assert result["implementation"] == {"compileMode": "default", "candidate": None}


def test_eager_dropout_is_aligned_and_a_cast_reaches_inputs_and_weights(device):
    dropout = problem(
        "return torch.dropout(self.linear(a), 0.5, True) + b", init="self.linear = torch.nn.Linear(64, 64)"
    )
    result = measure(of=dropout, device=device, cast_to="bf16", time_reference=True)
    assert verdict(result) == ("passed",)
    assert [each["dtype"] for each in result["inputs"]] == ["bf16", "bf16"]
    assert result["correctness"]["tolerance"] == 1e-2
    assert result["referenceSamplesNs"] == []


def test_random_outputs_that_cannot_be_aligned_are_not_checkable(device):
    other_draws = candidate("torch.rand(7, device=a.device)\nreturn torch.dropout(a, 0.5, True)")
    result = measure(other_draws, problem("return torch.dropout(a, 0.5, True)"), device=device, samples=2)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "could not be aligned" in result["cause"]


def test_a_candidate_more_exact_than_the_reference_passes(device):
    result = measure(candidate("return a.clone()"), problem("return (a + 1e5) - 1e5"), device=device, samples=2)
    assert verdict(result) == ("passed",)
    assert result["correctness"]["maxAbsoluteError"] > 1e-3


@pytest.mark.usefixtures("measuring_host")
def test_outputs_larger_than_a_slice_are_compared_to_their_last_value():
    wide = problem("return (a + b).t()", "torch.rand(2100, 1), torch.rand(1, 2100)")
    result = measure(candidate("y = (a + b).t()\ny[-1, -1] += 1\nreturn y"), wide, warmups=0, samples=1)
    assert verdict(result) == ("incorrect_numerical", "output_values")
    assert result["cause"].startswith("1 of 4,410,000 values are outside the tolerance. Value 4,409,999 of output 1")
