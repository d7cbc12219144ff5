"""All that differs between a CPU and a GPU."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

from kernelindex_runner.children.queued_timer import QueuedTimer
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.wire import Json


class Cpu:
    kind = "cpu"
    timer = "monotonic_clock"
    cache_policy = "untouched"
    calibration_size = 256
    calibration_seconds = 0.15

    def calibration_figure(self, samples: list[int]) -> int:
        # Other processes slow single calls at random. The fastest shows the speed of the core itself.
        return min(samples)

    def describe_gpu(self) -> Json | None:
        return None

    def seed(self, seed: int) -> None:
        torch.default_generator.manual_seed(seed)

    def time(self, work: Callable[[], Any]) -> tuple[Any, int]:
        clock = time.perf_counter_ns
        start = clock()
        output = work()
        return output, clock() - start


class Cuda:
    kind = "cuda"
    timer = "cuda_events_queued"
    cache_policy = "l2_overwritten"
    calibration_size = 4096
    # Long enough for an idle GPU to raise its clocks.
    calibration_seconds = 1.0

    def __init__(self) -> None:
        if torch.version.hip:
            raise RunnerError(f"There is no CUDA device: PyTorch {torch.__version__} was built for ROCm.")
        if not torch.cuda.is_available():
            reason = "finds no GPU" if torch.version.cuda else "was built without CUDA"
            raise RunnerError(f"There is no CUDA device: PyTorch {torch.__version__} {reason}.")
        cuda: Any = torch.cuda  # PyTorch leaves most of this module without annotations.
        self.properties = cuda.get_device_properties(0)
        self.time = QueuedTimer(self.properties.L2_cache_size).time

    def calibration_figure(self, samples: list[int]) -> int:
        return statistics.median_low(samples[len(samples) // 2 :])

    def describe_gpu(self) -> Json | None:
        # PyTorch gives the bare UUID; NVML and nvidia-smi put "GPU-" before it.
        uuid = f"GPU-{self.properties.uuid}"
        return {"name": self.properties.name, "uuid": uuid, "memoryBytes": self.properties.total_memory}

    def seed(self, seed: int) -> None:
        torch.default_generator.manual_seed(seed)
        torch.cuda.manual_seed(seed)


Device = Cpu | Cuda


def open_device(kind: str) -> Device:
    return Cuda() if kind == "cuda" else Cpu()
