"""The same code under Triton's `do_bench`, or under `timeit` on a CPU."""

import runpy
import statistics
import tempfile
import timeit
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from gpu_check.lines import Host
from gpu_check.workers import map_until
from kernelindex_runner.children.startup import import_torch
from kernelindex_runner.errors import RunnerError, Stopped
from kernelindex_runner.harness import Request

NAMES = {"cuda": "do_bench", "cpu": "timeit"}


def medians_ns(host: Host, requests: list[Request]) -> list[float | None]:
    """None where there is no Triton. In a process of its own, whose hold on the GPU ends with it."""
    if host.device == "cuda" and not find_spec("triton"):
        return [None] * len(requests)
    # The files stay until the end, since some versions of Triton read a kernel's source when it is first called.
    with tempfile.TemporaryDirectory() as folder:
        try:
            return list(map_until(host.deadline, partial(_median_ns, folder), requests, workers=1))
        except Stopped:
            raise
        except Exception as error:
            raise RunnerError(f"{NAMES[host.device]} failed: {error}") from error


def _median_ns(folder: str, request: Request) -> float:
    import_torch()
    import torch

    with torch.device(request.device):
        names = {}
        for source in filter(None, (request.problem, request.candidate)):
            path = Path(folder, source.file_name)
            path.write_text(source.text, encoding="utf-8")
            names.update(runpy.run_path(str(path)))
        model = names["ModelNew" if request.candidate else "Model"](*names["get_init_inputs"]())
        inputs = names["get_inputs"]()
    with torch.no_grad():
        if request.device == "cpu":
            return statistics.median(timeit.repeat(lambda: model(*inputs), number=1, repeat=20)) * 1e9
        return float(import_module("triton.testing").do_bench(lambda: model(*inputs), return_mode="median")) * 1e6
