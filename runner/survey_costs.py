"""Puts problems in order of cost, by running each on PyTorch's meta device, outside the sandbox."""

import runpy
import statistics
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

# Rough speeds of one core. They only put the problems in order.
FLOPS, WRITTEN_BYTES_PER_SECOND, DRAWN_BYTES_PER_SECOND = 60e9, 2e9, 0.5e9
MAX_OPERATIONS = 3000


class WrittenBytes(TorchDispatchMode):  # type: ignore[misc,no-untyped-call,unused-ignore]
    total = operations = 0

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise OverflowError("too many operations to estimate")
        result = function(*args, **(kwargs or {}))
        self.total += 0 if function.is_view else tensor_bytes(result)
        return result


def tensor_bytes(value: object) -> int:
    return sum(leaf.nbytes for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))


def seconds_per_call(path: Path) -> float:
    with torch.device("meta"), torch.no_grad():
        problem = runpy.run_path(str(path))
        model, inputs = problem["Model"](*problem["get_init_inputs"]()), problem["get_inputs"]()
        with FlopCounterMode(display=False) as flops, WrittenBytes() as written:  # type: ignore[no-untyped-call,unused-ignore]
            model(*inputs)
    drawn = tensor_bytes(inputs) + tensor_bytes(list(model.parameters())) / 3
    computing = flops.get_total_flops() / FLOPS + written.total / WRITTEN_BYTES_PER_SECOND
    return float(computing + drawn / DRAWN_BYTES_PER_SECOND)


def cheapest_first(paths: list[Path]) -> list[Path]:
    costs = {}
    for path in paths:
        # Some read their tensors' values, or loop for long. They go in the middle.
        with suppress(Exception):
            costs[path] = seconds_per_call(path)
    middle = statistics.median(costs.values() or [0])
    return sorted(paths, key=lambda path: costs.get(path, middle))
