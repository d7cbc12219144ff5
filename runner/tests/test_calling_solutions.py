"""How a solution is loaded, called and judged, without a sandbox: the code here is the tests' own."""

import sys
from importlib import import_module

import pytest
from runner_support import request
from solution_support import INDICES, INDICES_DIGEST, REFERENCE, TRITON, setup

from kernelindex_runner.harness import SourceFile
from kernelindex_runner.harness.build_logs import needs_another_gpu
from kernelindex_runner.harness.result import JobEnded, ResultBuilder

pytestmark = pytest.mark.filterwarnings("ignore:Failed to initialize NumPy")


def solution_request(text=None, reference=REFERENCE, **details):
    described = setup(details=setup()["details"] | details)
    candidate = text and SourceFile("candidate.py", text)
    return request(candidate, SourceFile("problem.py", reference), setup=described, tensors={INDICES_DIGEST: INDICES})


@pytest.fixture
def children(measuring_host):
    """Imported late, since these modules import PyTorch."""
    return lambda name: import_module(f"kernelindex_runner.children.{name}")


@pytest.fixture
def load(children, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    problem = children("kinds").PROBLEMS["solution"]
    yield lambda **changes: problem(children("devices").Cpu(), solution_request(**changes).problem_for_child())
    sys.modules.pop("kernelindex_solution.main", None)


def outputs_of(problem, text):
    model = problem.build(text and {"text": text}, seed=0)
    # The second call takes the way that the first has found.
    returned = [model(*problem.inputs(seed)) for seed in (1, 2)][-1]
    return [each.tolist() for each in (returned if isinstance(returned, list | tuple) else [returned])]


@pytest.mark.parametrize(
    "text",
    [
        "def gather(t, i, s): return t[i] * s",
        "def gather(t, i, s): return {'Out': t[i] * s, 'also': None}",
        "def gather(t, i, s, out): out.copy_(t[i] * s)",
        "def gather(t, i, s, out=None): return t[i] * s",
        "def gather(t, i, s, out=None):\n if out is not None: out.copy_(t[i] * s)",
        "def gather(t, i, *, scale): return t[i] * scale",
        "def gather(scale, indices, Table): return Table[indices] * scale",
        "def gather(*args, **kwargs):\n t, i, s = args\n return t[i] * s",
        "def gather(*args):\n t, i, s, out = args\n out.copy_(t[i] * s)",
    ],
)
def test_each_way_to_take_inputs_and_give_outputs_gives_the_references(load, text):
    problem = load()
    assert outputs_of(problem, text) == outputs_of(problem, None)


def test_a_solution_that_fails_either_way_shows_its_first_error(load):
    with pytest.raises(ValueError, match="with 3"):
        outputs_of(load(), "def gather(*args): raise ValueError(f'with {len(args)}')")


def test_a_source_file_cannot_be_written_outside_its_folder(load, tmp_path):
    with pytest.raises(ValueError, match="outside the solution's folder"):
        outputs_of(load(), "==> ../escaped.py <==\npass\n")
    assert not (tmp_path / "escaped.py").exists()


def test_custom_inputs_come_from_the_references_own_function(load):
    reference = "def run(X, scale): pass\ndef make(given, device): return {'X': given['Rows'] * given['scale']}"
    inputs = [{"name": "x", "values": "custom"}, {"name": "scale", "values": "given", "value": 3}]
    assert load(reference=reference, inputMaker="make", axes={"Rows": 5}, inputs=inputs).inputs(0) == [15, 3]


def test_random_inputs_follow_the_seed_their_dtype_and_their_distribution(load, children):
    cases = [("bf16", name) for name in children("kinds.solution").DISTRIBUTIONS]
    cases += [(dtype, "normal") for dtype in ("fp8_e4m3", "int8", "int64", "bool")]
    inputs = [{"name": "x", "shape": [9, 9], "dtype": dtype, "values": values} for dtype, values in cases]
    problem = load(inputs=[each | {"name": f"x{number}"} for number, each in enumerate(inputs)])
    first, again, other = ([each.float().tolist() for each in problem.inputs(seed)] for seed in (1, 1, 2))
    assert first == again != other
    assert [each["dtype"] for each in children("tensors").describe(problem.inputs(1))] == [dtype for dtype, _ in cases]
    drawn = dict(zip(cases, first, strict=True))
    assert [value < 0 for value in drawn["bf16", "causal_mask"][2]] == [False] * 3 + [True] * 6
    assert min(map(min, drawn["bf16", "positive"])) > 0
    assert sum(drawn["bf16", "probabilities"][0]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("wrong", "meets"), [(0, True), (5, True), (6, False)])
def test_the_published_tolerance_counts_the_values_that_match(children, tmp_path, wrong, meets):
    (tmp_path / "expected").write_bytes(bytes([100] * 200))
    (tmp_path / "actual").write_bytes(bytes([102] * (200 - wrong) + [103] * wrong))
    outputs, rule = [{"shape": [100], "dtype": "uint8"}] * 2, {"absolute": 1, "relative": 0.01, "matchedRatio": 0.95}
    check = children("published_tolerance").meets_published_tolerance
    assert check(str(tmp_path / "actual"), str(tmp_path / "expected"), outputs, rule) == {"meets": meets}


@pytest.mark.parametrize(
    ("status", "dtype", "expected"),
    [
        ("runtime_error", "fp32", "runner_fault"),
        ("incorrect_numerical", "bf16", "runner_fault"),
        ("incorrect_numerical", "fp32", "incorrect_numerical"),
    ],
)
def test_a_kernel_is_not_blamed_for_what_the_interpreter_lacks(status, dtype, expected):
    builder = ResultBuilder(solution_request(TRITON), {"protocol": {}, "device": {}, "software": {}}, sandboxed=True)
    builder.fields |= {"inputs": [{"shape": [1], "dtype": dtype}], "samplesNs": [5]}
    result = builder.ended(JobEnded(status, "Something"))
    assert (result["status"], result["samplesNs"]) == (expected, [])


def test_code_for_another_gpu_is_told_from_code_that_is_broken():
    assert needs_another_gpu("OutOfResources: out of resource: shared memory, Required: 245760, Hardware limit: 232448")
    assert not needs_another_gpu("RuntimeError: CUDA error: an illegal memory access was encountered")
