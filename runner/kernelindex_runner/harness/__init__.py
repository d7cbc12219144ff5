"""The supervisor: it stays outside the sandbox, makes the verdict, and never imports PyTorch."""

from kernelindex_runner.errors import Stopped
from kernelindex_runner.harness.environment import default_device, describe_device
from kernelindex_runner.harness.measuring import measure, measure_together
from kernelindex_runner.harness.request import Request, SourceFile
from kernelindex_runner.harness.sandbox import sandbox_problem

__all__ = [
    "Request",
    "SourceFile",
    "Stopped",
    "default_device",
    "describe_device",
    "measure",
    "measure_together",
    "sandbox_problem",
]
