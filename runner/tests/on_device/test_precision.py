"""What rounding may excuse, and what it may not."""

from unittest import mock

from runner_support import about_values, candidate, for_each, measure, problem, verdict

from kernelindex_runner.harness import reference

WRONG_VALUES = ("incorrect_numerical", "output_values")
FEW = {"warmups": 0, "samples": 2}
# Positive operands, as in most of KernelBench: their rounding errors average out over a long sum.
POSITIVE = "torch.rand(8, 65536), torch.rand(65536, 8)"
IMAGES = "torch.randn(2, 32, 16, 16), torch.randn(2, 8, 32)"
LAYERS = """
    self.convolutions = torch.nn.ModuleList(torch.nn.Conv2d(32, 32, 3, padding=1) for _ in range(4))
    self.norm, self.lstm = torch.nn.GroupNorm(4, 32), torch.nn.LSTM(32, 32, 2)
"""
NETWORK = """
    def convolve(x, layer):
        return torch.conv2d(rounded(x), rounded(layer.weight), layer.bias, padding=1)

    deep = a
    for layer in self.convolutions:
        deep = self.norm(convolve(deep, layer)).relu()
    return convolve(a, self.convolutions[0]), deep, self.lstm(rounded(b))[0], OTHER
"""
TEN_BITS = "rounded = lambda x: x.half().float()"


def network(make, rounding="rounded = lambda x: x", other="b @ b.mT", **options):
    return make(NETWORK.replace("OTHER", other), top=rounding, init=LAYERS, **options)


@about_values
def test_tf32_passes_in_one_convolution_in_four_and_in_an_lstm(device):
    result = measure(network(candidate, TEN_BITS), network(problem, inputs=IMAGES), device=device, **FEW)
    assert verdict(result) == ("passed",)
    assert result["correctness"]["tolerance"] < 0.05


@about_values
def test_tf32_in_convolutions_does_not_excuse_it_in_a_product(device):
    rounds_all = network(candidate, TEN_BITS, other="rounded(b) @ rounded(b).mT")
    result = measure(rounds_all, network(problem, inputs=IMAGES), device=device, **FEW)
    assert verdict(result) == WRONG_VALUES
    assert "of output 4" in result["cause"]


def test_tf32_passes_in_cudnns_own_algorithms_for_another_layout(cuda):
    relaid = network(candidate, "rounded = lambda x: x.to(memory_format=torch.channels_last) if x.dim() == 4 else x")
    large = network(problem, inputs=IMAGES.replace("2, 32, 16, 16", "16, 32, 64, 64"))
    assert verdict(measure(relaid, large, device=cuda, **FEW)) == ("passed",)


def test_tf32_passes_in_compiled_convolutions(cuda):
    layers = problem(
        "for layer in self.convolutions:\n    a = self.norm(layer(a)).relu()\nreturn a", IMAGES, "", LAYERS
    )
    assert verdict(measure(of=layers, device=cuda, compile_mode="default", **FEW)) == ("passed",)


@for_each("narrow", ["float16", "bfloat16"])
@about_values
def test_a_product_that_rounds_its_inputs_is_caught_though_the_errors_average_out(narrow, device):
    rounds = candidate(f"return a.to(torch.{narrow}).float() @ b.to(torch.{narrow}).float()")
    result = measure(rounds, problem(inputs=POSITIVE), device=device, **FEW)
    assert verdict(result) == WRONG_VALUES
    assert f"fp32 operands to {'fp16' if narrow == 'float16' else 'bf16'}" in result["cause"]


@about_values
def test_a_product_may_round_to_ten_bits_where_the_job_allows_tf32(device):
    rounds = candidate("return rounded(a) @ rounded(b)", top=TEN_BITS)
    assert verdict(measure(rounds, problem(inputs=POSITIVE), device=device, tf32_matmul=True, **FEW)) == ("passed",)


@about_values
def test_neither_a_running_sum_nor_keeping_bits_that_the_reference_drops_is_taken_for_rounding(device):
    # On biased inputs, each of the two outputs misses the tolerance.
    rounds = problem("return rounded(a) @ rounded(b), a.view(4, -1).sum(1)", POSITIVE, TEN_BITS)
    one_by_one = candidate("return a @ b, sum(a.view(4, -1).t().cpu()).to(a.device)")
    assert verdict(measure(one_by_one, rounds, device=device, warmups=0, samples=1)) == ("passed",)


ATTENTION = """
    q, k, v = a.float()
    scores = (q @ k.mT / 8).masked_fill(torch.ones(512, 512, device=a.device).triu(1).bool(), -1e30)
    weights = (scores - scores.amax(-1, keepdim=True)).exp()
    return (weights.to(torch.NARROW).float() @ v / weights.sum(-1, keepdim=True)).bfloat16()
"""


@for_each("narrow", ["bfloat16", "float8_e4m3fn"])
@about_values
def test_attention_in_bf16_may_round_its_weights_to_bf16_and_no_further(narrow, device):
    in_fp32 = problem(ATTENTION.replace("NARROW", "float32"), "torch.randn(3, 8, 512, 64).bfloat16(), torch.ones(1)")
    result = measure(candidate(ATTENTION.replace("NARROW", narrow)), in_fp32, device=device, **FEW)
    assert result["correctness"]["tolerance"] > 0.01
    assert verdict(result) == (("passed",) if narrow == "bfloat16" else WRONG_VALUES)


@about_values
def test_the_problems_own_code_is_never_incorrect(device):
    # Steady within a process, and different in the next.
    result = measure(of=problem("return a + SHIFT", top="SHIFT = time.monotonic() % 100"), device=device, **FEW)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "own code disagrees" in result["cause"]


@about_values
def test_running_out_of_memory_in_double_precision_is_no_wrong_answer(device):
    greedy = problem("if a.dtype == torch.float64:\n    a.new_empty(1 << 50)\nreturn (a + 1e5) - 1e5")
    assert verdict(measure(candidate("return a.clone()"), greedy, device=device, **FEW)) == ("resource_exceeded",)


REMEMBERS = "SEEN.append(torch.maximum(a, SEEN[-1]) if SEEN else a)\nreturn SEEN[-1] + b"


@about_values
def test_a_reference_with_state_that_shows_late_gets_the_same_calls(device):
    late = {"forward": "SEEN.append(a)\nreturn b + (a if len(SEEN) < 6 else SEEN[0] * SEEN[-2])", "top": "SEEN = []"}
    result = measure(candidate(**late), problem(**late), device=device, warmups=6, samples=14)
    assert verdict(result) == ("passed",)
    assert any("keeps state" in check["detail"] for check in result["checks"])


@about_values
def test_state_that_a_slow_reference_shows_late_is_not_held_against_the_candidate(device):
    late = {"forward": "self.calls += 1\nreturn a + b * (self.calls > 20)"}
    with mock.patch.object(reference, "LOOK_FOR_STATE_NS", 0):
        result = measure(candidate(**late), problem(**late), device=device, warmups=20, samples=2)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "only after many calls" in result["cause"]


@about_values
def test_a_candidate_that_forgets_the_state_is_wrong(device):
    result = measure(candidate("return a + b"), problem(REMEMBERS, top="SEEN = []"), device=device, samples=2)
    assert verdict(result) == WRONG_VALUES
