"""What doctor concludes, with the measuring left out. `work` passes its real trials in the site's tests."""

import os
import subprocess
import sys

import pytest

from kernelindex_runner.cli import main
from kernelindex_runner.doctor import trials
from kernelindex_runner.doctor.remedies import remedy_for
from kernelindex_runner.harness.sandbox import PACKAGE, SandboxFailure


@pytest.fixture
def causes(monkeypatch):
    """Why each kind of job fails. Those that it does not name work."""
    causes = {}

    def measure(request, should_stop):
        kind = request.candidate.file_name if request.candidate else request.compile_mode or "eager"
        checks = [] if kind in causes else [{"name": "output_values", "outcome": "passed"}]
        protocol = {"sandbox": "none" if request.allow_unsandboxed else "bubblewrap"}
        return {"checks": checks, "cause": causes.get(kind), "protocol": protocol, "device": {"name": "Made-up GPU"}}

    monkeypatch.setattr(trials, "measure", measure)
    monkeypatch.setattr(trials, "sandbox_failure", lambda: causes.get("sandbox"))
    monkeypatch.setattr(trials, "PROBLEM_PACKAGES", ("json",))
    return causes


def doctor(capsys, *options):
    status = main(["doctor", "--device", "cuda", *options])
    printed = capsys.readouterr().out
    return status, [line.split()[0] for line in printed.split("\n\n")[0].splitlines() if line[0] != " "], printed


def test_a_sound_machine_passes_every_trial(causes, capsys):
    status, labels, printed = doctor(capsys)
    assert (status, labels) == (0, ["ok"] * 6)
    assert printed.endswith("\nThis machine can take jobs.\n")


def test_a_missing_toolkit_or_package_only_narrows_the_jobs(causes, capsys, monkeypatch):
    causes["known_good_inline.py"] = "/bin/sh: 1: /usr/local/cuda/bin/nvcc: not found"
    monkeypatch.setattr(trials, "PROBLEM_PACKAGES", ("json", "no_such_package"))
    status, labels, printed = doctor(capsys)
    assert (status, labels) == (0, ["ok", "ok", "ok", "ok", "missing", "missing"])
    assert "Remedy: Install the CUDA toolkit" in printed
    assert "(inline CUDA, packages) end inconclusive" in printed


def test_a_gpu_that_the_sandbox_cannot_use_stops_all_jobs(causes, capsys):
    causes["eager"] = "There is no CUDA device: PyTorch 2.11.0 finds no GPU."
    status, labels, printed = doctor(capsys)
    assert (status, labels) == (1, ["ok", "FAILED", "skipped", "skipped", "skipped", "ok"])
    assert "/dev/nvidia-uvm" in printed


@pytest.mark.parametrize(("options", "expected"), [([], (1, "FAILED")), (["--allow-unsandboxed"], (0, "missing"))])
def test_without_a_sandbox_the_other_trials_go_on(options, expected, causes, capsys):
    causes["sandbox"] = SandboxFailure("it is absent", "Install it")
    status, labels, printed = doctor(capsys, *options)
    assert (status, *labels) == (*expected, *["ok"] * 5)
    assert "Made-up GPU, without a sandbox" in printed


@pytest.mark.parametrize(
    ("cause", "advice"),
    [
        ("PyTorch 2.9.0+rocm6.4 was built for ROCm, which the runner does not support.", "an NVIDIA GPU"),
        ("PyTorch 2.13.0+cpu was built without CUDA.", "a CUDA build"),
        ("using CUDA_HOME='/usr/local'\n/usr/bin/ld: cannot find -lcudart: No such file", "set CUDA_HOME"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_50'\nusing CUDA_HOME='/usr/local/cuda'", "know this"),
        ("fatal error: Python.h: No such file or directory", "python3-dev"),
        ("InvalidCxxCompiler: No working C++ compiler found", "install g++"),
        ("Ninja is required to load C++ extensions", "pip install ninja"),
        ("something new", "the trial's own"),
    ],
)
def test_a_cause_gets_its_remedy(cause, advice):
    assert advice in remedy_for(cause, "the trial's own")


@pytest.mark.parametrize(
    ("command", "words"),
    [(["doctor", "--help"], "--device"), (["measure", "--help"], "PROBLEM"), (["verify", "x"], "install cryptography")],
)
def test_only_keys_and_signatures_need_a_package(command, words):
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent)}
    # -S leaves out every installed package.
    bare = [sys.executable, "-S", "-m", "kernelindex_runner", *command]
    run = subprocess.run(bare, env=environment, capture_output=True, text=True, check=False)
    assert words in run.stdout + run.stderr
    assert "Traceback" not in run.stderr
