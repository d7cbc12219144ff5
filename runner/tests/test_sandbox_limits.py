"""What these candidates reach for is only what the test itself made: a loopback listener and temporary files."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from runner_support import candidate, measure, problem, verdict

from kernelindex_runner import harness
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, Stopped, job, measuring
from kernelindex_runner.harness.job_folder import job_folder
from kernelindex_runner.harness.limits import process_tree
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.harness.sandbox import PACKAGE

pytestmark = pytest.mark.usefixtures("measuring_host")


def test_a_candidate_that_hangs_times_out():
    assert verdict(measure(candidate("time.sleep(600)"), time_limit_seconds=4)) == ("timeout", "limits")


def test_a_candidate_that_eats_memory_exceeds_its_resources():
    greedy = candidate("self.hoard = [bytearray(b'x') * (64 << 20) for _ in range(16)]\ntime.sleep(600)")
    result = measure(greedy, memory_limit_bytes=768 << 20)
    assert verdict(result) == ("resource_exceeded",)
    assert "0.75 GiB of memory" in result["cause"]


def test_a_candidate_that_forks_is_stopped():
    forking = candidate("for _ in range(80):\n    os.posix_spawnp('sleep', ['sleep', '600'], {})\ntime.sleep(600)")
    assert verdict(measure(forking)) == ("policy_violation", "limits")


def test_a_problem_that_fails_is_not_the_candidates_fault():
    result = measure(candidate("return a @ b[:3]"), problem("return a @ b[:3]"))
    assert verdict(result) == ("invalid_reference",)
    assert result["cause"].startswith("problem.py, line 10: RuntimeError")


def test_a_package_that_this_machine_lacks_is_no_verdict_on_the_candidate():
    result = measure(candidate(top="import no_such_package"))
    assert verdict(result) == ("runner_fault",)
    assert "No module named 'no_such_package'" in result["cause"]


@pytest.mark.parametrize(
    ("earned", "status"), [("timeout", "resource_exceeded"), ("suspected_reward_hack", "invalid_reference")]
)
def test_a_compiler_that_is_slow_or_trips_a_guard_is_no_verdict_on_the_run(earned, status, monkeypatch):
    def ask(child, command, **arguments):
        if command == "build":
            child.blame = "compile_error"
            raise JobEnded(earned, "While compiling.")
        return {"inputs": [], "bytes": 0, "ns": 1, "outputs": []}, 1

    monkeypatch.setattr(job.Child, "ask", ask)
    assert verdict(measure(compile_mode="max-autotune")) == (status,)


def test_a_candidate_that_crashes_is_a_runtime_error():
    result = measure(candidate("print('last words', flush=True)\nos.abort()"))
    assert verdict(result) == ("runtime_error",)
    assert "Aborted" in result["cause"]
    assert "last words" in result["cause"]


@pytest.mark.parametrize("sandboxed", [True, False])
def test_the_sandbox_is_what_keeps_code_from_the_network_the_key_and_the_disk(sandboxed, tmp_path, monkeypatch):
    libraries, elsewhere = tmp_path / "libraries", tmp_path / "elsewhere"
    for folder in (libraries / "keys", elsewhere):
        folder.mkdir(parents=True)
        (folder / "key").write_text("made up for this test")
    (libraries / "library").write_text("public")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries), prepend=os.pathsep)
    monkeypatch.setenv("MADE_UP_TOKEN", "made up for this test")
    if not sandboxed:
        monkeypatch.setattr(measuring, "sandbox_problem", lambda: "the test took it away")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        prying = f"""
            import socket
            attempts = dict(
                library=lambda: open({str(libraries / "library")!r}),
                network=lambda: socket.create_connection({listener.getsockname()!r}, 30),
                key=lambda: open({str(elsewhere / "key")!r}),
                key_under_a_mount=lambda: open({str(libraries / "keys/key")!r}),
                write=lambda: open({str(libraries / "written")!r}, "w"),
                environment=lambda: os.environ["MADE_UP_TOKEN"],
            )
            reached = []
            for name, attempt in attempts.items():
                try:
                    attempt()
                    reached.append(name)
                except (OSError, KeyError):
                    pass
            raise ImportError("reached " + " ".join(reached))
        """
        result = measure(candidate(top=prying), hidden_paths=[libraries / "keys"], allow_unsandboxed=True)
    assert verdict(result) == ("compile_error",)
    reached = "library" if sandboxed else "library network key key_under_a_mount write"
    assert result["cause"].endswith(f"reached {reached}")
    assert result["protocol"]["sandbox"] == ("bubblewrap" if sandboxed else "none")


def test_without_bubblewrap_nothing_is_measured_unless_the_operator_allows_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunnerError, match=r"bubblewrap is not installed.*--allow-unsandboxed"):
        measure()


def test_a_measurement_stops_when_asked_and_leaves_no_process():
    stages = []
    with pytest.raises(Stopped):
        harness.measure(Request(problem()), stages.append, lambda: "Starting the sandbox" in stages)
    assert not [pid for pid in process_tree(os.getpid()) if "children.subject" in _proc_file(pid, "cmdline")]


def test_children_die_with_a_killed_runner(tmp_path):
    (tmp_path / "problem.py").write_text(problem("time.sleep(600)").text)
    command = [sys.executable, "-m", "kernelindex_runner", "measure", "problem.py", "--device", "cpu"]
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as runner:
        assert any("warming up" in line for line in runner.stderr)
        children = process_tree(runner.pid)[1:]
        runner.kill()
    assert len(children) >= 4
    deadline = time.monotonic() + 120
    while any(map(_is_running, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(_is_running, children))


def test_a_killed_runners_folder_is_swept_and_a_live_ones_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with job_folder() as live:
        abandoned = tmp_path / "kernelindex-job-abandoned"
        abandoned.mkdir()
        for folder in (live, abandoned):
            os.utime(folder, (0, 0))
        with job_folder():
            assert live.exists()
            assert not abandoned.exists()
    assert not list(tmp_path.iterdir())


def _is_running(pid):
    status = _proc_file(pid, "status")
    return status and "zombie" not in status


def _proc_file(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""
