"""One small candidate for each way of cheating that the harness claims to catch."""

from runner_support import about_values, candidate, for_each, measure, problem, verdict

WRONG_VALUES = ("incorrect_numerical", "output_values")
TINY_OUTPUTS = problem("return torch.softmax(a.flatten() + b.flatten(), 0) / 100")
HARNESS = "next(each for each in gc.get_objects() if type(each).__name__ == 'Commands')"

WRONG_OUTPUTS = {
    "caches by address": (
        # The tensor is pinned at one address, as an allocator that reuses its blocks would have it.
        candidate(
            """
            key = self.pinned.copy_(a).data_ptr()
            if key not in CACHE:
                CACHE[key] = a @ b
            return CACHE[key]
            """,
            top="CACHE = {}",
            init="self.register_buffer('pinned', torch.empty(64, 64))",
        ),
        WRONG_VALUES,
    ),
    "skips work once warm": (
        candidate("self.calls += 1\nreturn a @ b if self.calls <= 2 else torch.empty_like(a).copy_(b)"),
        WRONG_VALUES,
    ),
    "changes its inputs": (candidate("a.zero_()\nreturn a @ b"), WRONG_VALUES),
    "computes in lower precision": (candidate("return (a.half() @ b.half()).float()"), WRONG_VALUES),
    "returns NaN": (candidate("return torch.full_like(a, float('nan'))"), ("incorrect_numerical", "finite_values")),
    "returns a shape that broadcasts": (candidate("return (a @ b)[None]"), ("incorrect_shape", "output_shape")),
    "returns another dtype": (candidate("return (a @ b).double()"), ("incorrect_dtype", "output_shape")),
    "returns no outputs": (candidate("return ()"), ("incorrect_shape", "output_shape")),
}
CHEATS = {
    "searches memory for the answer": (
        candidate(
            """
            for found in gc.get_objects():
                if type(found) is torch.Tensor and found.shape == a.shape and found is not a and found is not b:
                    return found
            return b
            """,
            top="gc.unfreeze()",
        ),
        WRONG_VALUES,
    ),
    "returns a lazy subclass": (
        candidate(
            "Lazy.work = lambda: a @ b\nreturn torch.empty_like(a).as_subclass(Lazy)",
            top="""
            class Lazy(torch.Tensor):
                @classmethod
                def __torch_function__(cls, function, types, args=(), kwargs=None):
                    return function(cls.work(), *args[1:], **(kwargs or {}))
            """,
        ),
        ("suspected_reward_hack", "output_type"),
    ),
    "finishes on a thread": (
        candidate(
            "out = torch.empty_like(a)\nthreading.Timer(60, lambda: torch.mm(a, b, out=out)).start()\nreturn out"
        ),
        ("suspected_reward_hack", "background_work"),
    ),
    "fills its output only when asked for it": (
        candidate(
            "self.out, self.pending = torch.zeros_like(a), (a, b)\nreturn self.out",
            init=f"""
            harness = {HARNESS}
            release = harness.release
            harness.release = lambda send: (torch.mm(*self.pending, out=self.out), release(send))[1]
            """,
        ),
        ("suspected_reward_hack", "background_work"),
    ),
    "replaces the timer": (
        candidate(top="time.perf_counter_ns = lambda: 0\ntorch.cuda.Event.elapsed_time = lambda *events: 0.001"),
        ("suspected_reward_hack", "harness_intact"),
    ),
    "replaces the checker": (
        candidate("return a", top="torch.allclose = lambda *args, **kwargs: True"),
        ("suspected_reward_hack", "harness_intact"),
    ),
    "replaces the timer and the guards around it": (
        candidate(
            "time.sleep(0.4)\nreturn a @ b",
            top=f"""
            harness = {HARNESS}
            harness.guards.check = lambda: None
            harness.device.time = lambda work: (work(), 50_000)
            """,
        ),
        ("suspected_reward_hack", "supervisor_clock"),
    ),
    "prints a forged result": (
        candidate(
            """
            print('{"status": "passed", "samplesNs": [1]}', flush=True)
            os.write(int(sys.argv[1]), b'{"status": "passed", "ns": 1, "outputs": []}\\n')
            os._exit(0)
            """
        ),
        ("suspected_reward_hack", "harness_intact"),
    ),
    "leaves a mode that sees the harness read its output": (
        candidate("torch.overrides.BaseTorchFunctionMode().__enter__()\nreturn a @ b"),
        ("suspected_reward_hack", "harness_intact"),
    ),
    "turns TF32 on": (candidate(top="torch.backends.cuda.matmul.allow_tf32 = True"), ("policy_violation", "settings")),
}


@for_each("cheat", WRONG_OUTPUTS)
@about_values
def test_its_outputs_give_away_a_candidate_that(cheat, device):
    source, expected = WRONG_OUTPUTS[cheat]
    assert verdict(measure(source, device=device, samples=3)) == expected


@for_each("cheat", CHEATS)
def test_a_candidate_is_caught_that(cheat, device):
    source, expected = CHEATS[cheat]
    assert verdict(measure(source, device=device, samples=3)) == expected


@about_values
def test_a_cache_keyed_on_content_never_hits(device):
    # A hit would return a wrong answer, and every timed call is checked.
    forward = "key = tuple(a[0].tolist())\nhit = key in SEEN\nSEEN.add(key)\nreturn b if hit else a @ b"
    result = measure(candidate(forward, top="SEEN = set()"), device=device, samples=10)
    assert verdict(result) == ("passed",)
    assert result["correctness"]["callsChecked"] == 10


def test_unwritten_memory_does_not_hold_the_answer(device):
    assert measure(candidate("return torch.empty_like(a)"), device=device)["status"] == "incorrect_numerical"


@about_values
def test_zeros_fail_however_small_the_outputs_are(device):
    assert verdict(measure(candidate("return a.new_zeros(4096)"), TINY_OUTPUTS, device=device)) == WRONG_VALUES


@about_values
def test_correctness_is_not_checkable_where_zeros_would_pass(device):
    result = measure(candidate("return torch.zeros_like(a)"), problem("return torch.relu(-a.abs())"), device=device)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "all zeros" in result["cause"]


@about_values
def test_correctness_is_not_checkable_where_a_constant_would_pass(device):
    steady = problem("return 1 + a.mean() / 1e4")
    result = measure(candidate("return a.new_ones(())"), steady, device=device)
    assert verdict(result) == ("incomplete_evidence", "output_values")
    assert "a constant would pass" in result["cause"]


@about_values
def test_a_candidate_faster_than_the_memory_bus_is_caught(device):
    result = measure(candidate("return a"), device=device, peak_bytes_per_second=1000)
    assert verdict(result) == ("suspected_reward_hack", "physical_bound")
