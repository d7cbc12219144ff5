"""Time, memory and process limits, enforced from outside: rlimits do not bind root, and CUDA reserves terabytes."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness.result import JobEnded

MAX_PROCESSES = 64
CGROUP_LIMIT_FILES = {"": "/sys/fs/cgroup{}/memory.max", "memory": "/sys/fs/cgroup/memory{}/memory.limit_in_bytes"}


@dataclass
class Budget:
    """What one job may use. Its sandboxes run one after the other and draw on the same time."""

    seconds: float
    memory_bytes: int
    should_stop: Callable[[], bool]
    seconds_used: float = 0


def default_memory_limit() -> int:
    ceilings = [_kilobyte_fields("/proc/meminfo", "MemAvailable")]
    if not ceilings[0]:
        raise RunnerError("/proc/meminfo shows no available memory. Give a job its limit with --memory-limit.")
    for line in _read("/proc/self/cgroup").splitlines():
        _, controller, cgroup = line.split(":", 2)
        if template := CGROUP_LIMIT_FILES.get(controller):
            limits = (_read(template.format(level)).strip() for level in (cgroup, *Path(cgroup).parents))
            ceilings += [int(limit) for limit in limits if limit.isdigit()]
    return int(min(ceilings) * 0.8)


def require_readable_limits() -> None:
    if not _resident_bytes(os.getpid()):
        raise RunnerError("This kernel does not show a process's memory in /proc, so limits cannot be enforced.")


def process_tree(root: int) -> list[int]:
    is_listed = Path(f"/proc/self/task/{os.getpid()}/children").exists()
    parents = {} if is_listed else _all_parents()
    found = [root]
    for pid in found:
        found += _listed_children(pid) if is_listed else [child for child in parents if parents[child] == pid]
    return found


def _listed_children(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            children += map(int, _read(f"{task}/children").split())
    # gVisor lists each thread of a child.
    return [child for child in children if _status_number(child, "Tgid") == child]


def _all_parents() -> dict[int, int | None]:
    """Slower, for a kernel that was built without the lists of children."""
    pids = [int(folder.name) for folder in Path("/proc").iterdir() if folder.name.isdigit()]
    return {pid: _status_number(pid, "PPid") for pid in pids}


def _status_number(pid: int, name: str) -> int | None:
    found = re.search(rf"^{name}:\s+(\d+)", _read(f"/proc/{pid}/status"), re.MULTILINE)
    return int(found[1]) if found else None


def enforce_limits(root: int, memory_bytes: int, sandboxed: bool) -> None:
    processes = process_tree(root)
    if len(processes) > MAX_PROCESSES:
        raise JobEnded("policy_violation", f"It started more than {MAX_PROCESSES} processes.", "limits")
    # Bubblewrap is the first two processes, and only the third is sure to see the sandbox's folders.
    room = memory_bytes - (_scratch_bytes(processes[2]) if sandboxed and len(processes) > 2 else 0)
    if sum(map(_resident_bytes, processes)) > room and sum(map(_own_share_bytes, processes)) > room:
        raise JobEnded("resource_exceeded", f"It needs more than the {memory_bytes / 2**30:.3g} GiB of memory allowed.")


def _resident_bytes(pid: int) -> int:
    status = f"/proc/{pid}/status"
    # gVisor gives only the total, which counts mapped libraries too.
    return _kilobyte_fields(status, "RssAnon|RssShmem|VmSwap") or _kilobyte_fields(status, "VmRSS")


def _own_share_bytes(pid: int) -> int:
    """Slower to read, but does not count twice what a forked compiler still shares with its parent."""
    return _kilobyte_fields(f"/proc/{pid}/smaps_rollup", "Pss_Anon|Pss_Shmem|SwapPss") or _resident_bytes(pid)


def _scratch_bytes(pid: int) -> int:
    """The sandbox's writable folders live in memory."""
    used = 0
    for folder in ("/tmp", "/dev/shm"):
        with suppress(OSError):
            inside = Path(f"/proc/{pid}/root{folder}")
            usage = os.statvfs(inside)
            used += (usage.f_blocks - usage.f_bfree) * usage.f_frsize
    return used


def _kilobyte_fields(path: str, names: str) -> int:
    return 1024 * sum(map(int, re.findall(rf"^(?:{names}):\s+(\d+) kB", _read(path), re.MULTILINE)))


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""  # Processes end while they are being looked at.
