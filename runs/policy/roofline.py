"""The floor: the time that a GPU's peak arithmetic and memory bandwidth allow for some work. It is an estimate."""

from typing import Literal, NamedTuple

from runs.policy.work import Work
from runs.vocabulary.gpus import find_gpu

# A launch takes a few microseconds, which no floor counts. Below this, they are much of the time.
LAUNCH_BOUND_NS = 20_000
# Weights that fill the cache exactly are common, and the small tensors beside them do not push them out.
_CACHE_SLACK = 1.1


class Floor(NamedTuple):
    compute_ns: float
    memory_ns: float
    # Memory sets the floor, but the data can come from the cache, which is faster.
    fits_cache: bool

    @property
    def ns(self) -> float:
        return max(self.compute_ns, self.memory_ns)

    @property
    def bound(self) -> Literal["compute", "memory"]:
        return "compute" if self.compute_ns > self.memory_ns else "memory"


class Roofline(NamedTuple):
    work: Work
    floor: Floor
    latency_ns: int

    @property
    def share(self) -> float:
        return self.floor.ns / self.latency_ns

    @property
    def flops_per_second(self) -> float:
        return self.work.total_flops * 1e9 / self.latency_ns

    @property
    def bytes_per_second(self) -> float:
        return self.work.bytes * 1e9 / self.latency_ns


def floor_of(work: Work, gpu_name: str) -> Floor | None:
    """None unless the GPU table has the bandwidth, and a peak for each dtype."""
    gpu = find_gpu(gpu_name)
    if not (gpu and gpu.peak_gigabytes_per_second):
        return None
    teraflops = gpu.teraflops_by_dtype
    if not work.flops.keys() <= teraflops.keys():
        return None
    # A TFLOP/s is 1,000 FLOPs a nanosecond, and a GB/s is one byte.
    compute_ns = sum(flops / (1000 * teraflops[dtype]) for dtype, flops in work.flops.items())
    memory_ns = work.bytes / gpu.peak_gigabytes_per_second
    is_cached = work.bytes <= _CACHE_SLACK * (gpu.cache_bytes or 0)
    return Floor(compute_ns, memory_ns, fits_cache=is_cached and memory_ns >= compute_ns)
