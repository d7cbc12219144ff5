"""Other ways to call a model, which tell honest rounding from a wrong answer."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from kernelindex_runner.children.tensors import SLICE_VALUES
from kernelindex_runner.wire import Json

# The functions that each switch of the protocol lets use TF32.
TF32_FUNCTIONS = {
    "tf32Cudnn": {
        "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d", "convolution",
        "lstm", "gru", "rnn_tanh", "rnn_relu",
    },
    "tf32Matmul": {
        "matmul", "__matmul__", "__rmatmul__", "mm", "bmm", "addmm", "addbmm", "baddbmm", "linear", "bilinear",
        "einsum", "tensordot", "inner", "linalg_matmul", "linalg_multi_dot", "lstm_cell", "gru_cell", "rnn_tanh_cell",
        "rnn_relu_cell", "scaled_dot_product_attention", "multi_head_attention_forward",
    },
}  # fmt: skip
NARROW_DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
# TF32 and fp16 drop the last 13 bits of an fp32 value, and bf16 the last 16.
DROPPED_BITS = 0x1FFF
# With these four bits fixed, each of those formats rounds towards zero, by over a third of a step on average.
BIAS_CLEARED, BIAS_SET = 0x9000, 0x4800


class RoundedProducts(TorchFunctionMode):  # type: ignore[misc,unused-ignore]
    """Computes in full fp32 from rounded operands: to TF32 where the protocol allows it, to 16 bits everywhere."""

    def __init__(self, variant: str, protocol: Json) -> None:
        super().__init__()
        self.variant, self.was_used = variant, False
        switches = [switch for switch in TF32_FUNCTIONS if protocol[switch] or variant in NARROW_DTYPES]
        self.names = {name for switch in switches for name in TF32_FUNCTIONS[switch]}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(function, "__name__", "") not in self.names:
            return function(*args, **kwargs)
        args = tree_map_only(torch.Tensor, self._rounded, args)
        operands = {name: value for name, value in kwargs.items() if name != "out"}
        kwargs = kwargs | tree_map_only(torch.Tensor, self._rounded, operands)
        matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
        switches = matmul.allow_tf32, cudnn.allow_tf32
        matmul.allow_tf32 = cudnn.allow_tf32 = False
        try:
            return function(*args, **kwargs)
        finally:
            matmul.allow_tf32, cudnn.allow_tf32 = switches

    def _rounded(self, operand: torch.Tensor) -> torch.Tensor:
        if operand.dtype != torch.float32 or operand.layout != torch.strided:
            return operand
        self.was_used = True
        if self.variant in NARROW_DTYPES:
            return operand.to(NARROW_DTYPES[self.variant]).float()
        # Beside a TF32 product, a bias is added in fp32.
        if self.variant == "tf32_off" or operand.dim() < 2:
            return operand
        bits = operand.detach().view(torch.int32) + (DROPPED_BITS // 2 if self.variant == "tf32_nearest" else 0)
        return bits.bitwise_and_(~DROPPED_BITS).view(torch.float32)


def biased(inputs: list[Any]) -> list[Any]:
    """Inputs within 0.5% of these, whose errors add up, and do not average out, if they are rounded to 16 bits."""
    return list(tree_map_only(torch.Tensor, _biased, inputs))


def _biased(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.dtype != torch.float32 or tensor.layout != torch.strided:
        return tensor
    copy = tensor.detach().clone()
    for values in copy.as_strided([copy.numel()], [1]).split(SLICE_VALUES):
        bits = values.view(torch.int32)
        # Whole and round numbers may be labels, masks or bounds, and have to stay what they are.
        is_round = (bits & DROPPED_BITS == 0) | (values == values.round())
        bits.copy_(torch.where(is_round, bits, bits & ~BIAS_CLEARED | BIAS_SET))
    return copy
