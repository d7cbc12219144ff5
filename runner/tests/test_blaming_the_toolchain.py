from dataclasses import replace

import pytest
from runner_support import candidate, measure, request, verdict

from kernelindex_runner.harness import known_good
from kernelindex_runner.harness.build_logs import lacks_a_tool, machines_fault
from kernelindex_runner.harness.toolchain import controls_for, with_fair_blame

INLINE = candidate(top="from torch.utils.cpp_extension import load_inline\nload_inline('k', '', cuda_sources='')")
WORKED = {"checks": [{"name": "output_values", "outcome": "passed"}]}
FAILED = {"checks": [], "status": "compile_error", "cause": "unsupported GNU version"}


@pytest.mark.usefixtures("measuring_host")
def test_a_broken_compiler_is_the_runners_fault_and_its_log_is_kept(tmp_path, monkeypatch):
    # The sandbox sees the folders in LD_LIBRARY_PATH.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("CXX", str(tmp_path / "g++"))
    scripts = {
        "g++": 'case "$1" in -v | -dump* | --version) echo 12.2.0;; *) echo "the compiler is broken"; exit 1;; esac',
        "ninja": f'[ "$1" = --version ] || {{ echo "g++ -DTORCH_EXTENSION_NAME=k {"-I/a " * 999}"; $CXX; }}',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    result = measure(candidate(top="import torch.utils.cpp_extension as e\ne.load_inline('k', '', verbose=True)"))
    assert verdict(result) == ("runner_fault",)
    control, _, own = result["cause"].partition("The job itself ended with")
    assert control.startswith("This machine fails a known-good job with inline C++ too.")
    assert "the compiler is broken" in own
    assert "-I/a" not in result["cause"]


@pytest.mark.usefixtures("measuring_host", "ninja")
def test_the_known_good_kernel_is_good():
    result = measure(known_good.inline(with_cuda=False, with_headers=False), known_good.PROBLEM)
    assert known_good.has_worked(result), result["cause"]


@pytest.mark.parametrize("status", ["compile_error", "runtime_error"])
def test_the_error_stands_if_the_known_good_kernel_works(status):
    result = FAILED | {"status": status}
    assert with_fair_blame(request(INLINE), result, lambda control: WORKED) == result
    assert with_fair_blame(request(INLINE), result, lambda control: FAILED)["status"] == "runner_fault"


@pytest.mark.parametrize(
    ("job", "status"),
    [
        (request(INLINE), "incorrect_numerical"),
        (request(candidate()), "compile_error"),
        (replace(request(INLINE), problem=known_good.PROBLEM), "compile_error"),
    ],
)
def test_nothing_is_built_where_no_compiler_is_in_doubt(job, status):
    assert with_fair_blame(job, FAILED | {"status": status}, pytest.fail)["status"] == status


def test_the_control_is_built_in_the_same_way():
    def controls(job):
        return [(tool, each.compile_mode, each.candidate) for tool, each in controls_for(job)]

    assert controls(request(compile_mode="max-autotune")) == [("torch.compile", "max-autotune", None)]
    assert controls(request(candidate(top="import triton"), device="cuda")) == [("Triton", None, known_good.TRITON)]
    assert controls(request(INLINE)) == [("inline CUDA", None, known_good.inline(with_cuda=True, with_headers=True))]


@pytest.mark.parametrize(
    ("cause", "in_problem", "is_lacking"),
    [
        ("ModuleNotFoundError: No module named 'einops'", True, True),
        ("ModuleNotFoundError: No module named 'tpyo'", True, False),
        ("/bin/sh: 1: /usr/local/cuda/bin/nvcc: not found", False, True),
        ("cuda.cu:3:10: fatal error: cutlass/cutlass.h: No such file or directory", False, True),
        ("/usr/bin/ld: cannot find -lcublas: No such file or directory", False, True),
        ('cuda.cu(1): error: identifier "oops" is undefined', False, False),
    ],
)
def test_what_the_machine_lacks_is_told_from_what_the_code_gets_wrong(cause, in_problem, is_lacking):
    assert lacks_a_tool(cause, in_problem) == is_lacking


def test_a_failing_gpu_is_told_from_a_failing_kernel():
    assert machines_fault("CUDA error: uncorrectable ECC error encountered", False) == "The GPU or its driver failed."
    assert machines_fault("CUDA error: an illegal memory access was encountered", False) is None


@pytest.mark.usefixtures("measuring_host")
def test_an_extension_that_prints_the_gpus_error_and_exits_is_judged_by_that_error():
    result = measure(candidate("os.write(2, b'CUDA error: no kernel image is available')\nos._exit(1)"))
    assert verdict(result) == ("runner_fault",)
