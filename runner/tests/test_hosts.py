"""Hosts that differ from a plain one, rehearsed with stand-ins or in namespaces that the test makes."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import describe_device, limits, sandbox_remedies
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.harness.sandbox import PACKAGE

ASK = "from kernelindex_runner.harness import sandbox_problem; print(sandbox_problem())"
REFUSED = "bwrap: No permissions to create a new namespace, likely because the kernel does not allow"


def output_of(*command, **options):
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.parametrize(
    ("message", "seccomp", "apparmor", "advice"),
    [
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", 0, 1, "bwrap.apparmor"),
        ("bwrap: setting up uid map: Permission denied", 2, 1, "bwrap.apparmor"),
        ("bwrap: Creating new namespace failed: Permission denied", 0, 1, "bwrap.apparmor"),
        (REFUSED, 2, 1, "seccomp=unconfined"),
        (REFUSED, 0, 0, "unprivileged_userns_clone"),
        ("bwrap: pivot_root: Operation not permitted", 2, 0, "seccomp=unconfined"),
        ("bwrap: Failed to make / slave: Permission denied", 0, 1, "apparmor=unconfined"),
        ("bwrap: Can't mount proc on /newroot/proc: Operation not permitted", 0, 0, "parts of /proc"),
        ("bwrap: loopback: Failed RTM_NEWADDR: No child processes", 0, 0, "gVisor"),
        ("bwrap: Can't read /proc/sys/kernel/overflowuid: No such file or directory", 0, 0, "gVisor"),
        ("bwrap: something new", 2, 1, "docs/operators/runner.md"),
    ],
)
def test_each_known_failure_of_bubblewrap_has_its_remedy(message, seccomp, apparmor, advice, tmp_path, monkeypatch):
    for name, text in (("OWN_STATUS", f"Name:\tpython\nSeccomp:\t{seccomp}\n"), ("APPARMOR_SWITCH", f"{apparmor}\n")):
        (tmp_path / name).write_text(text)
        monkeypatch.setattr(sandbox_remedies, name, tmp_path / name)
    assert advice in sandbox_remedies.remedy_for(message)


@pytest.mark.usefixtures("measuring_host")
def test_the_sandbox_starts_for_a_python_that_is_named_by_a_relative_path(tmp_path):
    assert output_of(os.path.relpath(sys.executable, tmp_path), "-c", ASK, cwd=tmp_path) == "None\n"


@pytest.mark.usefixtures("measuring_host")
@pytest.mark.parametrize(("covered", "answer"), [("/proc/driver", "None"), ("/proc/tty", "Mounts cover parts")])
def test_root_gets_a_sandbox_beside_a_drivers_mount_over_proc_but_undoes_no_other(covered, answer):
    script = f"mount -t tmpfs cover {covered} && {shlex.join([sys.executable, '-c', ASK])}"
    assert answer in output_of("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "sh", "-c", script)


def without_lines(monkeypatch, *starts):
    read = limits._read
    monkeypatch.setattr(
        limits, "_read", lambda path: "\n".join(line for line in read(path).split("\n") if not line.startswith(starts))
    )


def test_the_memory_limit_holds_where_proc_gives_only_a_total_as_under_gvisor(monkeypatch):
    without_lines(monkeypatch, "Rss", "Pss", "VmSwap", "Swap")
    limits.enforce_limits(os.getpid(), 1 << 40, sandboxed=False)
    with pytest.raises(JobEnded, match="of memory allowed"):
        limits.enforce_limits(os.getpid(), 1 << 20, sandboxed=False)


def test_nothing_is_measured_where_memory_cannot_be_read(monkeypatch):
    without_lines(monkeypatch, "Rss", "Vm", "MemAvailable")
    with pytest.raises(RunnerError, match="limits cannot be enforced"):
        describe_device("cpu")
    with pytest.raises(RunnerError, match="--memory-limit"):
        limits.default_memory_limit()


def test_processes_are_found_where_the_kernel_lists_no_children(monkeypatch):
    with subprocess.Popen(["sh", "-c", "sleep 600 & echo $!; read _; kill $!"], stdin=-1, stdout=-1) as shell:
        expected = [shell.pid, int(shell.stdout.readline())]
        assert limits.process_tree(shell.pid) == expected
        exists = Path.exists
        monkeypatch.setattr(Path, "exists", lambda path: path.name != "children" and exists(path))
        monkeypatch.setattr(limits, "_listed_children", None)
        assert limits.process_tree(shell.pid) == expected
