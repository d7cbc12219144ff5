"""Reading what a failed import, build or launch said."""

import re

# What KernelBench's problems import besides PyTorch.
PROBLEM_PACKAGES = ("numpy", "einops")
# How Python, PyTorch and Triton say that this machine has no such package, compiler or header.
LACK_MESSAGES = (
    "ModuleNotFoundError", "Cannot find a working triton installation", "libcuda.so cannot found",
    "No working C++ compiler found", "Failed to find C compiler", "Python.h: No such file", "nvcc: not found",
    "nvcc: No such file", "Ninja is required", "CUDA_HOME environment variable is not set",
)  # fmt: skip
MISSING_HEADER_OR_LIBRARY = re.compile(r"fatal error: \S+: No such file|ld: cannot find -l")
# How CUDA, ptxas and Triton say that this GPU lacks an instruction, a dtype or enough shared memory.
OTHER_GPU_MESSAGES = (
    "no kernel image is available", "not supported on .target", "requires .target",
    "not supported in this architecture", "out of resource: shared memory", "out of resource: tensor memory",
)  # fmt: skip
# How CUDA says that the GPU or its driver failed. The next job may well run, so trying the machine would not show it.
GPU_FAULT_MESSAGES = (
    "uncorrectable ECC error", "uncorrectable NVLink error", "busy or unavailable", "launch timed out",
    "system not yet initialized", "PTX was compiled with an unsupported toolchain",
)  # fmt: skip


def machines_fault(cause: str, in_problem: bool) -> str | None:
    """Why the code is not to blame, if it is not."""
    if lacks_a_tool(cause, in_problem):
        return "This machine lacks a package or a build tool."
    if needs_another_gpu(cause):
        return "It was written for another kind of GPU than this one."
    if any(message in cause for message in GPU_FAULT_MESSAGES):
        return "The GPU or its driver failed."
    return None


def needs_another_gpu(cause: str) -> bool:
    return any(message in cause for message in OTHER_GPU_MESSAGES)


def lacks_a_tool(cause: str, in_problem: bool) -> bool:
    """A problem may rely on a few packages. If it imports another that is missing, it is the problem that fails."""
    if in_problem:
        return any(f"No module named '{name}'" in cause for name in PROBLEM_PACKAGES)
    return any(message in cause for message in LACK_MESSAGES) or bool(MISSING_HEADER_OR_LIBRARY.search(cause))


def without_build_commands(log: str) -> str:
    """Ninja repeats each command, which is long enough to push the compiler's message out of a result's cause."""
    return re.sub(r" -DTORCH_EXTENSION_NAME=.*", " …", log)
