"""The time that a GPU needs just to launch a kernel, and to read an operation's inputs."""

import re
from math import prod

from runs.manifests.environment import Hardware
from runs.manifests.suite import AnyWorkloadBody
from runs.policy.work import certain_reads
from runs.vocabulary.dtypes import BYTES_PER_ELEMENT
from runs.vocabulary.gpus import find_gpu
from runs.vocabulary.primitives import PrimitiveCase

# Families that need every element of their inputs. A gather, paged attention or a whole model may not.
_READS_EVERYTHING = frozenset(
    {
        "activation", "attention", "batchnorm", "conv", "cosine-similarity-loss", "cross-entropy", "gemm",
        "groupnorm", "instancenorm", "kl-divergence", "layernorm", "loss", "normalization", "pooling", "reduction",
        "rmsnorm", "scan", "softmax",
    }
)  # fmt: skip
# Smaller inputs can be served largely from the cache, which is faster than the bus.
_CACHE_MULTIPLE = 4
# An empty kernel takes about a microsecond. Half of that leaves room for faster GPUs and finer timers.
SHORTEST_LAUNCH_NS = 500
# Only the runner says that a device is a CPU. Other tools just print its name.
_CPU_NAME = re.compile(
    r"\b(cpu|xeon|epyc|ryzen|threadripper|core(\(tm\))? (i\d|ultra)|graviton|neoverse|cortex|x86|aarch64|arm64)", re.I
)


def input_bytes(workload: AnyWorkloadBody) -> int:
    """A lower bound: a tensor of unknown dtype, or one that repeats its elements, counts for nothing."""
    return sum(
        prod(tensor.shape) * BYTES_PER_ELEMENT.get(tensor.dtype, 0)
        for tensor in workload.tensors.values()
        if 0 not in (tensor.strides or ())
    )


def reads_all_inputs(family: str, workload: AnyWorkloadBody) -> bool:
    return family in _READS_EVERYTHING and not _window_skips_elements(workload)


def bytes_to_read(family: str, workload: AnyWorkloadBody, case: PrimitiveCase | None) -> int:
    """What no algorithm can avoid reading, by its primitive or by its family. 0 where nothing is certain."""
    by_family = input_bytes(workload) if reads_all_inputs(family, workload) else 0
    return max(by_family, certain_reads(case) if case else 0)


def is_faster_than_possible(latency_ns: int, size: int, hardware: Hardware) -> bool:
    """`size` is from `bytes_to_read`."""
    return is_shorter_than_a_launch(latency_ns, hardware) or _outruns_memory(latency_ns, size, hardware)


def is_shorter_than_a_launch(latency_ns: int, hardware: Hardware) -> bool:
    """A CPU launches nothing. Any other device counts as a GPU, whether we know it or not."""
    return latency_ns < SHORTEST_LAUNCH_NS and not _CPU_NAME.search(f"{hardware.architecture} {hardware.name}")


def _outruns_memory(latency_ns: int, size: int, hardware: Hardware) -> bool:
    gpu = find_gpu(hardware.name)
    if not (gpu and gpu.peak_gigabytes_per_second and gpu.cache_bytes):
        return False
    devices = hardware.count or 1
    # A gigabyte a second is a byte a nanosecond. What the call before left in the cache need not be read again.
    reachable = (latency_ns * gpu.peak_gigabytes_per_second + gpu.cache_bytes) * devices
    return size > _CACHE_MULTIPLE * gpu.cache_bytes * devices and size > reachable


def _window_skips_elements(workload: AnyWorkloadBody) -> bool:
    settings = workload.axes | {name: scalar.value for name, scalar in (workload.scalars or {}).items()}
    stride = settings.get("stride", 1)
    return stride > 1 and (settings.get("dilation", 1) > 1 or stride > settings.get("kernel_size", 1))
