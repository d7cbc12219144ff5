"""Small problems and candidates, written as text, and a way to measure them."""

import json
from functools import cache
from textwrap import dedent, indent

from kernelindex_runner import harness
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, SourceFile

# conftest.py adds the schema's, which scripts/gpu-check cannot import where there is only PyTorch.
RESULT_VALIDATORS = []
# scripts/gpu-check adds allow_unsandboxed on a host that has no sandbox.
HOST_OPTIONS = {}


def for_each(name, cases):
    """pytest's parametrize, for the tests in on_device, which also run without pytest."""

    def mark(test):
        test.cases = (name, list(cases))
        return test

    return mark


def about_values(test):
    """For a test of how outputs are judged. Under pytest on a CPU, it gets forked subjects instead of the sandbox."""
    test.is_about_values = True
    return test


def _module(name, forward, top, init):
    return "\n".join(
        [
            "import gc, os, sys, threading, time",
            "import torch",
            dedent(top),
            f"class {name}(torch.nn.Module):",
            "    def __init__(self):",
            "        super().__init__()",
            "        self.calls = 0",
            indent(dedent(init), " " * 8),
            "    def forward(self, a, b):",
            indent(dedent(forward), " " * 8),
            "",
        ]
    )


def problem(forward="return a @ b", inputs="torch.randn(64, 64), torch.randn(64, 64)", top="", init=""):
    functions = f"def get_inputs():\n    return [{inputs}]\ndef get_init_inputs():\n    return []\n"
    return SourceFile("problem.py", _module("Model", forward, top, init) + functions)


def candidate(forward="return a @ b", top="", init=""):
    return SourceFile("candidate.py", _module("ModelNew", forward, top, init))


def request(implementation=None, of=None, **options):
    # Calibrating takes a third of a second on a CPU and two on a GPU, and decides no status.
    usual = {"warmups": 2, "samples": 8, "time_limit_seconds": 600, "calibrate": False}
    return Request(of or problem(), candidate=implementation, **{**usual, **HOST_OPTIONS, **options})


def measure(implementation=None, of=None, **options):
    result = harness.measure(request(implementation, of, **options))
    for validate in RESULT_VALIDATORS:
        validate(json.loads(json.dumps(result, allow_nan=False)))
    return result


def verdict(result):
    """The status, then the name of each check that did not pass."""
    print(result["cause"])
    return (result["status"], *(check["name"] for check in result["checks"] if check["outcome"] != "passed"))


@cache
def why_no_device(kind):
    try:
        harness.describe_device(kind)
    except RunnerError as error:
        return str(error)
    return None
