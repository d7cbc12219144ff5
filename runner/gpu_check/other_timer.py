"""The same code under Triton's `do_bench`, or under `timeit` on a CPU."""

import multiprocessing
import runpy
import statistics
import tempfile
import timeit
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from kernelindex_runner.children.startup import import_torch
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request

NAMES = {"cuda": "do_bench", "cpu": "timeit"}


def medians_ns(requests: list[Request]) -> list[float | None]:
    """None where there is no Triton. In a process of its own, whose hold on the GPU ends with it."""
    if requests[0].device == "cuda" and not find_spec("triton"):
        return [None] * len(requests)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), import_torch) as pool:
        try:
            return list(pool.map(_median_ns, requests))
        except Exception as error:
            raise RunnerError(f"{NAMES[requests[0].device]} failed: {error}") from error


def _median_ns(request: Request) -> float:
    import torch

    with tempfile.TemporaryDirectory() as folder, torch.device(request.device), torch.no_grad():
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
