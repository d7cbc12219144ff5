"""The bubblewrap command line: a read-only view of the system and of Python, and nothing else of the host."""

import importlib.util
import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernelindex_runner.harness.sandbox_remedies import remedy_for

# Started as ../venv/bin/python, Python names itself by way of a folder that the sandbox does not have.
PYTHON = os.path.normpath(sys.executable)
PACKAGE = Path(__file__).resolve().parent.parent
PACKAGE_HOME_INSIDE = Path("/run/kernelindex")
SYSTEM_PATHS = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys", "/nix/store",
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/os-release",
)  # fmt: skip
INHERITED_VARIABLES = (
    "PATH", "LD_LIBRARY_PATH", "CC", "CXX", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "TORCHINDUCTOR_VEC_ISA_OK",
    "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "TORCH_CUDA_ARCH_LIST",
)  # fmt: skip


class SandboxFailure(NamedTuple):
    cause: str
    remedy: str


def sandbox_problem() -> str | None:
    """Why this host cannot provide the sandbox and what to do about it, or None if it can."""
    failure = sandbox_failure()
    return f"{failure.cause}. {failure.remedy}" if failure else None


def sandbox_failure() -> SandboxFailure | None:
    if sys.platform != "linux":
        return SandboxFailure("the sandbox needs Linux", "Use a Linux host")
    if not shutil.which("bwrap"):
        return SandboxFailure("bubblewrap is not installed", "Install it: apt-get install bubblewrap")
    try:
        command = [*sandbox_command("cpu", 1 << 20, ()), PYTHON, "-S", "-c", ""]
        trial = subprocess.run(command, env=child_environment(None), capture_output=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return SandboxFailure(f"bubblewrap does not start: {error}", "Install it again")
    if trial.returncode:
        message = trial.stderr.decode(errors="replace").strip(".\n ")[-300:]
        return SandboxFailure(f"bubblewrap does not work here: {message}", remedy_for(message))
    return None


def sandbox_command(device: str, scratch_bytes: int, hidden_paths: Iterable[str | Path]) -> list[str]:
    bwrap = shutil.which("bwrap") or "bwrap"
    command = [*_uncover_proc(), bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    # Older versions, such as Ubuntu 22.04's, lack these two options.
    if "--disable-userns" in _usage(bwrap):
        command += ["--unshare-user", "--disable-userns"]
    size = ["--size", str(scratch_bytes)] if "--size" in _usage(bwrap) else []
    command += [*size, "--tmpfs", "/tmp", *size, "--tmpfs", "/dev/shm"]
    if device == "cuda":
        for node in (*Path("/dev").glob("nvidia*"), Path("/dev/dxg")):
            command += ["--dev-bind-try", str(node), str(node)]
    mounts = {path: path.resolve() for path in _visible_paths()} | {PACKAGE_HOME_INSIDE / PACKAGE.name: PACKAGE}
    for inside, outside in mounts.items():
        command += ["--ro-bind", str(outside), str(inside)]
    for hidden in {Path(path).resolve() for path in hidden_paths}:
        for inside, outside in mounts.items():
            if hidden.exists() and hidden.is_relative_to(outside):
                cover = ["--tmpfs"] if hidden.is_dir() else ["--ro-bind", "/dev/null"]
                place = str(inside / hidden.relative_to(outside))
                command += [*cover, place, "--remount-ro", place]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", "--"]


def child_environment(unsandboxed_scratch: Path | None) -> dict[str, str]:
    """Without the operator's secrets. HOME and TMPDIR are private, and so are the compile caches under them."""
    scratch = str(unsandboxed_scratch or "/tmp")
    package_home = PACKAGE.parent if unsandboxed_scratch else PACKAGE_HOME_INSIDE
    environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    return environment | {
        "PATH": os.pathsep.join([str(Path(PYTHON).parent), environment.get("PATH", os.defpath)]),
        "PYTHONPATH": os.pathsep.join(map(str, [package_home, *_extra_package_folders()])),
        "HOME": scratch,
        "TMPDIR": scratch,
        "USER": "runner",
        "LANG": "C.UTF-8",
        # A pool of compile workers would idle beside the timed calls, and count against the process limit.
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        # Precompiled headers pay off only in a cache that outlives the job.
        "TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS": "0",
        "MAX_JOBS": "4",
    }


@cache
def _uncover_proc() -> tuple[str, ...]:
    """A command that gives bubblewrap a /proc without NVIDIA's mounts, if it needs one and this user may mount one.

    Linux refuses the sandbox its own /proc while part of ours is covered, and CUDA cannot start without one.
    A container's other mounts there hide things on purpose, so those are left for its operator to remove.
    """
    mounts = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()]
    covering = [path for path in mounts if path.startswith("/proc/") and path != "/proc/sys/fs/binfmt_misc"]
    unshare = shutil.which("unshare")
    if not (unshare and covering and all(path.startswith("/proc/driver") for path in covering)):
        return ()
    command = (unshare, "--mount-proc")
    return () if subprocess.run([*command, "true"], capture_output=True, check=False).returncode else command


@cache
def _usage(bwrap: str) -> str:
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True, check=False).stdout


def _extra_package_folders() -> list[Path]:
    """Where packages are that a Python with another HOME and PYTHONPATH would not find."""
    folders = [Path(site.getusersitepackages())] if site.ENABLE_USER_SITE else []
    for name in ("torch", "triton"):
        if (package := importlib.util.find_spec(name)) and package.origin:
            folders.append(Path(package.origin).parent.parent)
    return [folder for folder in folders if folder.is_dir() and str(folder) not in site.getsitepackages()]


def _visible_paths() -> list[Path]:
    names = [*SYSTEM_PATHS, sys.prefix, sys.base_prefix, *map(str, _extra_package_folders())]
    for variable in ("CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH"):
        names += os.environ.get(variable, "").split(os.pathsep)
    if nvcc := shutil.which("nvcc"):
        names.append(str(Path(nvcc).resolve().parent.parent))
    # A virtual environment reaches its interpreter through a chain of links, each of which must be there.
    link = Path(PYTHON)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        names.append(str(link.parent.parent if link.parent.parent == Path(sys.base_prefix).resolve() else link))
    visible: list[Path] = []
    for path in sorted({Path(os.path.normpath(name)) for name in names}):
        usable = path.is_absolute() and path.exists() and not Path.home().is_relative_to(path)
        if usable and not any(path.is_relative_to(outer) for outer in visible):
            visible.append(path)
    return visible
