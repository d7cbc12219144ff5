import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from forked_subjects import fork_server
from result_schema import SCHEMA
from runner_support import RESULT_VALIDATORS, why_no_device

from kernelindex_runner.harness import contest, job, sandbox_problem
from kernelindex_runner.harness.sandbox import child_environment

RESULT_VALIDATORS.append(SCHEMA.validate)


def pytest_generate_tests(metafunc):
    if cases := getattr(metafunc.function, "cases", None):
        metafunc.parametrize(*cases)


def absent(reason):
    """A developer's machine may lack a part; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def why_no_pytorch():
    if not find_spec("torch"):
        return f"PyTorch is missing. Install it with: {sys.executable} -m pip install torch"
    return None


@pytest.fixture(scope="session")
def measuring_host():
    """PyTorch and the sandbox."""
    with pytest.MonkeyPatch.context() as patch:
        # Tests run side by side, and OpenMP's threads spin while they wait for each other.
        patch.setenv("OMP_NUM_THREADS", "1")
        if reason := why_no_pytorch() or sandbox_problem() or why_no_device("cpu"):
            absent(reason)
        yield


@pytest.fixture
def pytorch():
    if reason := why_no_pytorch():
        absent(reason)


@pytest.fixture
def ninja():
    if not (shutil.which("ninja") and shutil.which("c++")):
        absent("Ninja or a C++ compiler is missing. Install the ninja-build and g++ packages.")


@pytest.fixture
def no_calibration(monkeypatch):
    """It takes a third of a second in each measurement, and decides no status."""
    monkeypatch.setattr(contest, "calibrate", lambda *arguments: 1)


@pytest.fixture
def cuda(request, measuring_host):
    assert request.path.parent.name == "on_device", "scripts/gpu-check would not find this test"
    if reason := why_no_device("cuda"):
        pytest.skip(f"{reason} Install a CUDA build of PyTorch on a machine with an NVIDIA GPU.")
    return "cuda"


@pytest.fixture(scope="session")
def forking_command(measuring_host):
    # Not under tmp_path, which can be too long for a socket's address.
    with TemporaryDirectory() as folder, fork_server(folder, child_environment(Path(folder))) as command:
        yield command


@pytest.fixture(params=["cpu", "cuda"])
def device(request, measuring_host, monkeypatch):
    if request.param == "cuda":
        return request.getfixturevalue("cuda")
    if getattr(request.function, "is_about_values", False):
        command = request.getfixturevalue("forking_command")
        monkeypatch.setattr(job, "sandbox_command", lambda *arguments: command)
    return "cpu"
