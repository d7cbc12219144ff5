"""Counts what one call of a KernelBench module does, on PyTorch's meta device, where tensors have sizes and no values.

The module's code runs in this process, outside the sandbox.
"""

import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

_RECURRENT = (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu)


@dataclass(frozen=True)
class Counts:
    product_flops: int
    # Convolutions and recurrent layers, which PyTorch lets cuDNN compute in TF32.
    cudnn_flops: int
    inputs: list[torch.Tensor]
    # Only those that the call uses.
    weights: list[torch.Tensor]
    outputs: list[torch.Tensor]
    # By all its operations together.
    written_bytes: int


def tensors_in(value: object) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def tensor_bytes(value: object) -> int:
    return sum(tensor.nbytes for tensor in tensors_in(value))


class _StayOnMeta(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """Some modules name a device."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if function is torch.Tensor.cuda:
            return args[0]
        if "device" in kwargs:
            kwargs["device"] = "meta"
        # Swin Transformers read their drop rates from one, so it needs its values.
        if function is torch.linspace:
            kwargs["device"] = "cpu"
        return function(*args, **kwargs)


class _RecurrentLayers(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """Counts one time step of each, since all steps cost the same and the meta device takes minutes over them."""

    def __init__(self, counter: FlopCounterMode) -> None:
        self.counter, self.first_step_flops, self.flops = counter, 0, 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function not in _RECURRENT:
            return function(*args, **(kwargs or {}))
        sequence, *options, is_batch_first = args
        time_axis = 1 if is_batch_first else 0
        steps, before = sequence.shape[time_axis], self.counter.get_total_flops()
        output, *states = function(sequence.narrow(time_axis, 0, 1), *options, is_batch_first)
        step_flops = self.counter.get_total_flops() - before
        self.first_step_flops += step_flops
        self.flops += step_flops * steps
        return (output.repeat_interleave(steps, time_axis), *states)


class _Traffic(TorchDispatchMode):  # type: ignore[misc,no-untyped-call,unused-ignore]
    def __init__(self, max_operations: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call,unused-ignore]
        self.operations_left, self.written_bytes = max_operations, 0
        self.weights: dict[int, torch.Tensor] = {}

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.operations_left -= 1
        if self.operations_left < 0:
            raise OverflowError("too many operations to count")
        self.weights |= {id(each): each for each in tensors_in(args) if isinstance(each, torch.nn.Parameter)}
        result = function(*args, **(kwargs or {}))
        self.written_bytes += 0 if function.is_view else tensor_bytes(result)
        return result


def count_call(path: Path, max_operations: int) -> Counts:
    """Raises whatever the module does, as when it reads its tensors' values."""
    with torch.device("meta"), _StayOnMeta(), torch.no_grad():
        problem = runpy.run_path(str(path))
        model, inputs = problem["Model"](*problem["get_init_inputs"]()), problem["get_inputs"]()
        counter = FlopCounterMode(display=False)  # type: ignore[no-untyped-call,unused-ignore]
        recurrent, traffic = _RecurrentLayers(counter), _Traffic(max_operations)
        with counter, recurrent, traffic:
            outputs = model(*inputs)
    by_operator = counter.get_flop_counts().get("Global", {})
    convolution_flops = sum(flops for operator, flops in by_operator.items() if "convolution" in str(operator))
    return Counts(
        product_flops=counter.get_total_flops() - convolution_flops - recurrent.first_step_flops,
        cudnn_flops=convolution_flops + recurrent.flops,
        inputs=tensors_in(inputs),
        weights=list(traffic.weights.values()),
        outputs=tensors_in(outputs),
        written_bytes=traffic.written_bytes,
    )
