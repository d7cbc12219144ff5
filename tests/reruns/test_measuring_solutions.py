"""From a dataset to a signed result, with the runner's own worker measuring on this CPU."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from kernelindex_runner import harness
from kernelindex_runner.agent.state import State
from kernelindex_runner.agent.worker import Worker
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.summary import summarize
from kernelindex_runner.terms import request_from

from reruns.kinds.measurement import measurement_for
from runs.models import Run
from tests.support.commands import imported, run_command
from tests.support.needs import absent
from tests.support.reruns import SCHEMA, FakeRunner, dispatch, queue
from tests.support.solutions import INDICES, publish_own_result, publish_solution

SEVERAL_FILES = {
    "main.py": """
from scaling import scale_into
from .helpers.rows import pick

def gather(table, indices, scale, out):
    scale_into(out, pick(table, indices), scale)
    indices.zero_()
""",
    "helpers/rows.py": "def pick(table, rows):\n    assert rows.tolist() == [5, 0, 5, 7]\n    return table[rows]",
    "scaling.py": "def scale_into(out, rows, scale):\n    out.copy_(rows * scale)",
}
TRITON = """
import torch, triton, triton.language as tl

@triton.jit
def scaled_row(table, indices, out, scale, COLUMNS: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, COLUMNS)
    values = tl.load(table + tl.load(indices + row) * COLUMNS + columns)
    tl.store(out + row * COLUMNS + columns, values * scale)

def gather(table, indices, *, scale):
    out = torch.empty(len(indices), table.shape[1])
    scaled_row[(len(indices),)](table, indices, out, scale, COLUMNS=table.shape[1])
    return out
"""


@pytest.fixture
def measuring_host(pytorch, monkeypatch):
    if problem := harness.sandbox_problem():
        absent(problem)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
def triton(monkeypatch):
    """In a folder of its own, since every measurement would otherwise import it, and NumPy."""
    folder = Path(sys.prefix) / "triton"
    monkeypatch.setattr(sys, "path", [*sys.path, str(folder)])
    if not find_spec("triton"):
        absent(f"Triton is missing. Install it with: {sys.executable} -m pip install --target {folder} triton numpy")


@pytest.mark.django_db
@pytest.mark.any_database
def test_a_python_solution_is_rerun_on_its_recorded_input(measuring_host, client, tmp_path, monkeypatch):
    monkeypatch.setattr("reruns.kinds.measurement.SAMPLES", 5)
    on_h100 = publish_solution(tmp_path / "dataset", files=SEVERAL_FILES)
    run_command("import_tensors", tmp_path / "dataset")
    cpu, state = harness.describe_device("cpu"), State(tmp_path / "state")
    # A runner serves only runs from its own hardware.
    run = publish_own_result(tmp_path, on_h100, device=cpu)
    runner = FakeRunner(key=state.key(), name=cpu["name"], kind="cpu")
    site = SimpleNamespace(
        post=lambda route, body: runner.post(route, body).json(),
        tensor=lambda digest: client.get(f"/tensors/{digest}").getvalue(),
    )
    queue(run)
    for _ in ("say what it can do", "measure", "deliver"):
        dispatch()
        Worker(state, site, cpu).take_turn()
    rerun = run.reruns.get().run
    assert (rerun.status, rerun.group.workload, rerun.implementation) == (
        "passed",
        run.group.workload,
        run.implementation,
    )
    assert "reference_latency" in {figure.metric for figure in rerun.manifest.spec.measurements}


@pytest.mark.django_db
@pytest.mark.any_database
def test_a_triton_kernel_is_checked_under_the_interpreter_and_has_no_time(measuring_host, triton, tmp_path, client):
    original = publish_solution(tmp_path / "dataset", files={"main.py": TRITON}, language="triton")
    run_command("import_tensors", tmp_path / "dataset")
    measurement = measurement_for(original)
    terms = measurement.terms.model_dump(mode="json", by_alias=True)
    result = harness.measure(request_from(terms, measurement.texts, lambda digest: INDICES, device="cpu"))
    SCHEMA.validate(result)
    outcomes = {check["name"]: check["outcome"] for check in result["checks"]}
    assert (outcomes.get("output_values"), outcomes.get("timing")) == ("passed", "not_checkable"), result["cause"]
    assert (result["samplesNs"], result["referenceSamplesNs"], result["supervisor"]) == ([], [], None)
    assert "median" not in summarize(result)

    (tmp_path / "result.json").write_text(json.dumps(result))
    imported("runner-result", tmp_path / "result.json")
    run = Run.objects.exclude(id=original.id).get()
    assert (run.status, run.latency_ns, run.rank, run.samples_file_id) == ("incomplete_evidence", None, None, None)
    assert "checked and not timed" in client.get(run.get_absolute_url()).text


@pytest.mark.django_db
@pytest.mark.any_database
def test_the_runner_refuses_another_tensor_too_much_or_an_unknown_kind(tmp_path, monkeypatch):
    run = publish_solution(tmp_path)
    run_command("import_tensors", tmp_path)
    measurement = measurement_for(run)
    terms = measurement.terms.model_dump(mode="json", by_alias=True)
    with pytest.raises(RunnerError, match="a recorded tensor arrived with the digest"):
        request_from(terms, measurement.texts, lambda digest: INDICES[::-1])
    monkeypatch.setattr("kernelindex_runner.terms.MAX_TENSOR_BYTES", len(INDICES) - 1)
    with pytest.raises(RunnerError, match="the recorded tensors take more than"):
        request_from(terms, measurement.texts, lambda digest: INDICES)
    with pytest.raises(RunnerError, match="does not know runs of the kind 'newer'"):
        request_from(terms | {"setup": terms["setup"] | {"kind": "newer"}}, measurement.texts, pytest.fail)
