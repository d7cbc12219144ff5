"""Runs runner/tests/on_device without pytest."""

import importlib
import inspect
import io
import multiprocessing
import os
import time
import traceback
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import SkipTest

from gpu_check.lines import Host, Line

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
    # Not forks, which would share this process's pipe to its judge.
    with multiprocessing.get_context("spawn").Pool(max(min(host.jobs, len(tests)), 1)) as pool:
        for test, pending in [(test, pool.apply_async(run_test, (test, host))) for test in tests]:
            try:
                yield pending.get(max(host.deadline - time.monotonic(), 0))
            except multiprocessing.TimeoutError:
                yield Line("not run", test.name, "The time limit was reached.")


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
        except Exception:
            return Line("FAILED", test.name, f"\n{printed.getvalue()}{traceback.format_exc(limit=-1)}")
    return Line("ok", test.name)
