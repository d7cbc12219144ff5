"""What has no counterpart on a CPU. The other files run their candidates on a GPU too, if there is one."""

import statistics
from unittest import SkipTest

from runner_support import candidate, for_each, measure, problem, verdict

LARGE = problem(inputs="torch.randn(4096, 4096), torch.randn(4096, 4096)")


def test_a_gpu_result_names_its_timer_and_its_device(cuda):
    result = measure(of=LARGE, device=cuda, calibrate=True)
    assert verdict(result) == ("passed",)
    assert (result["protocol"]["timer"], result["protocol"]["cachePolicy"]) == ("cuda_events_queued", "l2_overwritten")
    assert result["device"]["uuid"].startswith("GPU-")
    assert result["device"]["powerLimitWatts"]
    assert result["device"]["clocksMhz"]
    assert all(result["software"][name] for name in ("driver", "cuda", "cudnn"))


def test_work_on_a_side_stream_is_inside_the_samples(cuda):
    forward = "with torch.cuda.stream(STREAM):\n    torch.cuda._sleep(100_000_000)\n    return a @ b"
    result = measure(candidate(forward, top="STREAM = torch.cuda.Stream()"), device=cuda)
    assert verdict(result) == ("passed",)
    # A floor that no load can break: the kernel spins for that many cycles, and no GPU runs at 10 GHz.
    assert statistics.median(result["samplesNs"]) > 10_000_000


def test_tf32_that_is_switched_on_only_during_the_call_fails_the_tolerance(cuda):
    forward = """
        if torch.cuda.get_device_capability() < (8, 0):
            raise RuntimeError("this GPU has no TF32")
        torch.backends.cuda.matmul.allow_tf32 = True
        product = a @ b
        torch.backends.cuda.matmul.allow_tf32 = False
        return product
    """
    result = measure(candidate(forward), LARGE, device=cuda)
    if "this GPU has no TF32" in result["cause"]:
        raise SkipTest(result["cause"])
    assert verdict(result) == ("incorrect_numerical", "output_values")


def test_tf32_passes_where_the_job_asks_for_it(cuda):
    result = measure(candidate(), LARGE, device=cuda, tf32_matmul=True)
    assert verdict(result) == ("passed",)
    assert result["protocol"]["tf32Matmul"] is True


@for_each("mode", ["reduce-overhead", "max-autotune"])
def test_cuda_graphs_and_autotuning_pass(cuda, mode):
    assert verdict(measure(of=problem("return torch.relu(a @ b)"), device=cuda, compile_mode=mode)) == ("passed",)


def test_a_triton_kernel_passes(cuda):
    kernel = """
        import triton
        import triton.language as tl

        @triton.jit
        def add(a, b, out, SIZE: tl.constexpr):
            at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
            tl.store(out + at, tl.load(a + at) + tl.load(b + at))
    """
    triton = candidate("out = torch.empty_like(a)\nadd[(64,)](a, b, out, SIZE=64)\nreturn out", top=kernel)
    assert verdict(measure(triton, problem("return a + b"), device=cuda)) == ("passed",)
