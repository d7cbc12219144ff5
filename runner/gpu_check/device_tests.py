"""Runs runner/tests/on_device without pytest."""

import importlib
import inspect
import io
import os
import signal
import traceback
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import SkipTest

from gpu_check.lines import Host, Line
from gpu_check.workers import map_until
from kernelindex_runner.errors import Stopped

FOLDER = Path(__file__).parent.parent / "tests" / "on_device"


class Test(NamedTuple):
    module: str
    function: str
    case: dict[str, object]

    @property
    def name(self) -> str:
        return " ".join([self.function.removeprefix("test_").replace("_", " "), *map(str, self.case.values())])


def collect() -> Iterator[Test]:
    for path in sorted(FOLDER.glob("test_*.py")):
        module = importlib.import_module(f"on_device.{path.stem}")
        for name, function in vars(module).items():
            if name.startswith("test_"):
                argument, values = getattr(function, "cases", (None, []))
                cases = [{argument: value} for value in values] if argument else [{}]
                yield from (Test(module.__name__, name, case) for case in cases)


def run_all(host: Host) -> Iterator[Line]:
    tests = [test for test in collect() if host.tests_matching in test.name]
    yield from map_until(host.deadline, partial(_run_in_worker, host), tests, host.jobs)


def _run_in_worker(host: Host, test: Test) -> Line:
    signal.signal(signal.SIGALRM, _stop)
    return run_test(test, host)


def _stop(*arguments: object) -> None:
    """As an exception, so that the harness ends its sandboxes and removes its folder."""
    raise Stopped


def run_test(test: Test, host: Host) -> Line:
    # Tests run side by side, and OpenMP's threads spin while they wait for each other.
    os.environ["OMP_NUM_THREADS"] = "1"
    if not host.has_sandbox:
        importlib.import_module("runner_support").HOST_OPTIONS["allow_unsandboxed"] = True
    function = getattr(importlib.import_module(test.module), test.function)
    needs_gpu = "cuda" in inspect.signature(function).parameters
    if needs_gpu and host.device != "cuda":
        return Line("skipped", test.name, "It needs a GPU.")
    with redirect_stdout(io.StringIO()) as printed:
        try:
            function(**{"cuda" if needs_gpu else "device": host.device}, **test.case)
        except SkipTest as reason:
            return Line("skipped", test.name, str(reason))
        except Stopped:
            return Line("not run", test.name, "The time limit was reached.")
        except Exception:
            return Line("FAILED", test.name, f"\n{printed.getvalue()}{traceback.format_exc(limit=-1)}")
    return Line("ok", test.name)
