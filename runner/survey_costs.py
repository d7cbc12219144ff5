"""Puts problems in order of cost, by running each on PyTorch's meta device, outside the sandbox."""

import statistics
from contextlib import suppress
from pathlib import Path

from module_counts import count_call, tensor_bytes

# Rough speeds of one core. They only put the problems in order.
FLOPS, WRITTEN_BYTES_PER_SECOND, DRAWN_BYTES_PER_SECOND = 60e9, 2e9, 0.5e9
MAX_OPERATIONS = 3000


def seconds_per_call(path: Path) -> float:
    counts = count_call(path, MAX_OPERATIONS)
    drawn = tensor_bytes(counts.inputs) + tensor_bytes(counts.weights) / 3
    computing = (counts.product_flops + counts.cudnn_flops) / FLOPS + counts.written_bytes / WRITTEN_BYTES_PER_SECOND
    return computing + drawn / DRAWN_BYTES_PER_SECOND


def cheapest_first(paths: list[Path]) -> list[Path]:
    costs = {}
    for path in paths:
        # Some read their tensors' values, or loop for long. They go in the middle.
        with suppress(Exception):
            costs[path] = seconds_per_call(path)
    middle = statistics.median(costs.values() or [0])
    return sorted(paths, key=lambda path: costs.get(path, middle))
