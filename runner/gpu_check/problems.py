"""A few problems under the whole protocol, calibration and baseline included."""

import os
import statistics
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from gpu_check.lines import Host, Line, kernel_file
from kernelindex_runner.harness import Request, measure
from kernelindex_runner.source_files import read_source
from kernelindex_runner.summary import drift_of, duration
from kernelindex_runner.wire import PROBLEM_NAMES, Json

# A matrix product and ResNet-18.
KERNELBENCH_PROBLEMS = ("level1/1", "level3/9")


def measure_all(host: Host) -> Iterator[Line]:
    for name, request in _requests(host).items():
        result = measure(request, should_stop=host.is_out_of_time)
        if result["status"] == "passed":
            yield Line("ok", name, _figures(result))
        else:
            yield Line("FAILED", name, f"{result['status']}: {result['cause']}")


def _requests(host: Host) -> dict[str, Request]:
    options: dict[str, object] = {"time_reference": True}
    if host.device == "cpu":
        options |= {"warmups": 1, "samples": 3}
    requests = {
        "causal attention in bf16": host.request(kernel_file("attention"), cast_to="bf16", **options),
        "four convolutions, compiled": host.request(kernel_file("convolutions"), compile_mode="default", **options),
    }
    if host.device == "cuda" and find_spec("triton"):
        in_triton = kernel_file("rms_norm_triton")
        requests["RMSNorm in Triton"] = host.request(kernel_file("rms_norm"), candidate=in_triton, **options)
    if checkout := os.environ.get("KERNELBENCH_CHECKOUT"):
        for name in KERNELBENCH_PROBLEMS:
            for path in Path(checkout).glob(f"KernelBench/{name}_*.py"):
                requests[f"KernelBench {name}"] = host.request(read_source(path, PROBLEM_NAMES), **options)
    return requests


def _figures(result: Json) -> str:
    median = statistics.median(result["samplesNs"])
    figures = [f"median {duration(median)}"]
    if reference := result["referenceSamplesNs"]:
        figures.append(f"{statistics.median(reference) / median:.2f}× the reference")
    figures.append(f"drift {drift_of(result['calibration']):+.1%}")
    return ", ".join(figures)
