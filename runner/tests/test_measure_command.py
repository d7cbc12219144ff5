import hashlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from result_schema import SCHEMA
from runner_support import candidate, problem, why_no_device

from kernelindex_runner.cli import main
from kernelindex_runner.harness.result import publishable
from kernelindex_runner.harness.sandbox import PACKAGE
from kernelindex_runner.summary import summarize

QUICK = ["--device", "cpu", "--samples", "5", "--warmups", "1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("problem.py").write_text(problem().text)


def python(*arguments, first_on_path=""):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, [first_on_path, str(PACKAGE.parent)]))}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True, check=False)


@pytest.mark.usefixtures("measuring_host")
def test_a_candidate_saved_on_windows_is_measured_printed_and_written(capsys):
    content = b"\xef\xbb\xbf" + candidate(top="# größe").text.replace("\n", "\r\n").encode()
    Path("fast.py").write_bytes(content)
    assert main(["measure", "problem.py", "--candidate", "fast.py", *QUICK]) == 0
    printed = capsys.readouterr()
    for words in (
        "mean",
        "median",
        "spread",
        "95% interval",
        "× over the reference",
        "output_values",
        "Result: passed",
    ):
        assert words in printed.out
    assert "Timing: 1 of 5" in printed.err
    assert sorted(path.name for path in Path().iterdir()) == ["fast.py", "problem.fast.result.json", "problem.py"]
    result = json.loads(Path("problem.fast.result.json").read_text())
    SCHEMA.validate(result)
    assert result["implementation"]["candidate"] == {
        "fileName": "fast.py",
        "digest": f"sha256:{hashlib.sha256(content).hexdigest()}",
        "text": content.decode(),
    }
    assert "drifted by +6.0%" in summarize(result | {"calibration": {"beforeNs": 100, "afterNs": 106}})
    assert "drifted" not in summarize(result | {"calibration": {"beforeNs": 100, "afterNs": 104}})


@pytest.mark.usefixtures("measuring_host")
def test_a_failed_measurement_is_written_too_and_exits_non_zero(capsys):
    Path("problem.py").write_text(problem(top="import no_such_package").text)
    assert main(["measure", "problem.py", "--out", "out.json", *QUICK]) == 1
    assert "invalid_reference. problem.py, line 3: ModuleNotFoundError" in capsys.readouterr().out
    assert json.loads(Path("out.json").read_text())["status"] == "invalid_reference"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "bad.py: cannot be read: No such file"),
        (b"", "bad.py: does not define Model, get_inputs, get_init_inputs"),
        (b"class Model: ...\ndef get_init_inputs(): get_inputs()", "bad.py: does not define get_inputs."),
        (b"x = 1\n# gr\xf6\xdfe", "bad.py, line 2: is not UTF-8"),
        ("x = 1".encode("utf-16-le"), "bad.py, line 1: holds a NUL byte"),
        (b"x = 1\ndef f(:\n", "bad.py, line 2, column 7: "),
        pytest.param(b"#" * 1_000_001, "bad.py: is larger than", id="too large"),
    ],
)
def test_a_bad_problem_file_is_named_with_place_and_cause(content, message, capsys):
    if content is not None:
        Path("bad.py").write_bytes(content)
    assert main(["measure", "bad.py"]) == 1
    assert capsys.readouterr().err.startswith(f"Error: {message}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--candidate", "problem.py"], "problem.py: does not define ModelNew"),
        (["--out", "missing/out.json"], "its folder does not exist"),
        (["--out", "."], "is not a regular file"),
        (["--out", "problem.py"], "is one of the files being measured"),
        (["--samples", "0"], "samples must be from 1 to 10,000"),
        (["--time-limit", "nan"], "time limit must be above zero"),
        (["--memory-limit", "0G"], "memory limit must be above zero"),
    ],
)
def test_a_bad_option_is_refused_before_measuring(options, message, capsys):
    assert main(["measure", "problem.py", "--device", "cpu", *options]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.usefixtures("measuring_host")
def test_a_missing_gpu_is_one_message(capsys):
    if not why_no_device("cuda"):
        pytest.skip("this machine has a GPU")
    assert main(["measure", "problem.py", "--device", "cuda"]) == 1
    assert "Error: There is no CUDA device" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("torch", "message"),
    [("raise ImportError('absent')", "PyTorch cannot be imported"), ("__version__ = '2.4.1'", "2.4.1 is too old")],
)
def test_a_missing_or_old_pytorch_is_one_message(torch, message, tmp_path):
    Path("packages").mkdir()
    Path("packages/torch.py").write_text(torch)
    run = python("-m", "kernelindex_runner", "measure", "problem.py", first_on_path=str(tmp_path / "packages"))
    assert run.returncode == 1
    assert message in run.stderr
    assert "Traceback" not in run.stderr


def test_the_supervisor_imports_neither_pytorch_nor_the_site():
    run = python("-c", "import sys, kernelindex_runner.cli; print({'torch', 'django'} & set(sys.modules))")
    assert run.stdout == "set()\n"


def test_a_cause_holds_no_host_name_home_directory_or_control_character(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.setattr(socket, "gethostname", lambda: "gpu7")
    assert publishable("/home/ada/k.py on gpu7\x00\x1b\ud800!", 100) == "~/k.py on <host>   !"
    assert len(publishable("x" * 5000, 2000)) <= 2000
