import importlib
import time
from collections.abc import Callable
from typing import Any

import torch

from kernelindex_runner.children.compare import compare
from kernelindex_runner.children.devices import open_device
from kernelindex_runner.children.published_tolerance import meets_published_tolerance
from kernelindex_runner.wire import Json


def default_device() -> Json:
    return {"kind": "cuda" if torch.cuda.is_available() and not torch.version.hip else "cpu"}


def describe(kind: str) -> Json:
    device = open_device(kind)
    backends: Any = torch.backends
    cudnn = backends.cudnn.version() if kind == "cuda" else None
    return {
        "gpu": device.describe_gpu(),
        "protocol": {"timer": device.timer, "cachePolicy": device.cache_policy, "cpuThreads": torch.get_num_threads()},
        "software": {
            "torch": str(torch.__version__),
            "cuda": torch.version.cuda if kind == "cuda" else None,
            "cudnn": _cudnn_version(cudnn) if cudnn else None,
            "triton": _triton_version(),
        },
    }


def calibrate(kind: str) -> Json:
    """A fixed matrix product."""
    device = open_device(kind)
    torch.set_num_threads(1)
    device.seed(0)
    matrix = torch.rand(device.calibration_size, device.calibration_size, device=kind)
    product = torch.mm(matrix, matrix)
    samples: list[int] = []
    end = time.monotonic() + device.calibration_seconds
    while len(samples) < 20 or time.monotonic() < end:
        samples.append(device.time(lambda: torch.mm(matrix, matrix, out=product))[1])
    return {"ns": max(device.calibration_figure(samples), 1)}


def _cudnn_version(number: int) -> str:
    # cuDNN 9 widened the field for its minor version.
    major, rest = divmod(number, 10_000 if number >= 90_000 else 1_000)
    return f"{major}.{rest // 100}.{rest % 100}"


def _triton_version() -> str | None:
    try:
        return str(importlib.import_module("triton").__version__)
    except (ImportError, AttributeError):
        return None


TASKS: dict[str, Callable[..., Json]] = {
    task.__name__: task for task in (default_device, describe, calibrate, compare, meets_published_tolerance)
}
