"""scripts/gpu-check, rehearsed on the CPU."""

import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from on_device import test_cheating_candidates

from gpu_check import __main__ as command
from gpu_check import device_tests, timer
from gpu_check.lines import Host, Line
from gpu_check.workers import map_until
from kernelindex_runner.errors import RunnerError, Stopped

SCRIPT = Path(__file__).parents[2] / "scripts" / "gpu-check"
GPU_HOST = Host("cuda", has_sandbox=True, jobs=1, deadline=math.inf, tests_matching="")


def test_it_needs_neither_a_sandbox_nor_any_package_but_pytorch(measuring_host, tmp_path):
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    for package in ("pytest", "hypothesis", "jsonschema", "cryptography", "django"):
        (tmp_path / f"{package}.py").write_text("raise ImportError('the test took it away')")
    done = subprocess.run(
        [SCRIPT, "--device", "cpu", "--only", "tests", "--matching", "forged result"],
        cwd=tmp_path,
        env=os.environ | {"PATH": str(tmp_path), "PYTHONPATH": str(tmp_path), "PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    report = (tmp_path / "gpu-check-report.txt").read_text()
    assert "WITHOUT A SANDBOX" in report
    assert "ok       a candidate is caught that prints a forged result" in report


def test_a_test_that_fails_is_reported_with_its_assertion(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    passed = {"status": "passed", "cause": "", "checks": []}
    monkeypatch.setattr(test_cheating_candidates, "measure", lambda *arguments, **options: passed)
    (test,) = (each for each in device_tests.collect() if "forged result" in each.name)
    line = device_tests.run_test(test, GPU_HOST)
    assert line.outcome == "FAILED"
    assert "assert verdict(" in line.detail


@pytest.mark.parametrize(
    ("outcomes", "limit", "status"),
    [(["ok", "missing", "skipped"], 9, 0), (["ok", "FAILED"], 9, 1), (["skipped"], 9, 1), (["ok"], -1, 1)],
)
def test_it_succeeds_only_if_all_that_could_run_passed(monkeypatch, tmp_path, outcomes, limit, status):
    monkeypatch.setattr(command, "PARTS", {"part": ("Title", lambda host: (Line(each, "name") for each in outcomes))})
    monkeypatch.setattr(command, "sandbox_problem", lambda: None)
    monkeypatch.setattr(command.machine, "describe", lambda host: "a machine")
    monkeypatch.setattr(sys, "argv", ["gpu-check", f"--out={tmp_path / 'report'}", f"--time-limit={limit}"])
    assert command.main() == status


def test_a_cheat_fails_the_check_if_it_reads_shorter_or_never_ran(monkeypatch):
    readings = [("passed", 100), ("passed", 95), ("passed", 80), ("incorrect_numerical", 1), ("runtime_error", 1)]
    results = [{"status": status, "samplesNs": [ns], "cause": ""} for status, ns in readings]
    results.append({"status": "runtime_error", "samplesNs": [], "cause": "This GPU cannot pin 24 MiB"})
    monkeypatch.setattr(timer, "CHEATS", dict.fromkeys("abcde", "side_stream"))
    monkeypatch.setattr(timer, "measure_together", lambda requests, should_stop: results)
    monkeypatch.setattr(timer.other_timer, "medians_ns", lambda host, requests: [None] * len(requests))
    assert [line.outcome for line in timer.cheats(GPU_HOST)] == ["ok", "ok", "FAILED", "ok", "FAILED", "skipped"]


def test_a_worker_that_dies_is_a_failure_at_once():
    with pytest.raises(RunnerError, match="died"):
        list(map_until(time.monotonic() + 600, os._exit, [1], workers=1))


def test_a_worker_that_hangs_is_ended_at_the_time_limit():
    with pytest.raises(Stopped):
        list(map_until(time.monotonic() + 1, time.sleep, [3600, 3600], workers=1))
