"""The part of PyTorch whose effect on shape and dtype we know."""

import ast
from dataclasses import replace

from sources.kit.pytorch import FLOATING_DTYPES
from sources.readers.kernelbench.module.values import Dtype, Named, Tensor, Torch, Unsupported, Value, as_number

DRAWS = ("rand", "randn", "randint")

_CASTS = {
    "float": "fp32",
    "half": "fp16",
    "bfloat16": "bf16",
    "double": "fp64",
    "long": "int64",
    "int": "int32",
    "short": "int16",
    "bool": "bool",
}
_CAST_METHODS = _CASTS | {"char": "int8", "byte": "uint8"}
_DTYPES = (
    _CASTS
    | {f"float{bits}": f"fp{bits}" for bits in (16, 32, 64)}
    | {name: name for name in ("int8", "int16", "int32", "int64", "uint8")}
)
_KEEP_ANY_TENSOR = {"abs", "clone", "contiguous", "cpu", "cuda", "detach", "requires_grad_", "tril", "triu"}
_KEEP_FLOATING = {"clamp", "exp", "log", "log_softmax", "relu", "sigmoid", "softmax", "sqrt", "tanh"}


def attribute(owner: Value, name: str) -> Value:
    if isinstance(owner, Torch) and name in _DTYPES:
        return Dtype(_DTYPES[name])
    if isinstance(owner, Tensor) and name == "shape":
        return owner.shape
    if isinstance(owner, Tensor) and name == "T":
        return replace(owner, shape=owner.shape[::-1])
    raise Unsupported("is not known")


def call(node: ast.Call, owner: Value, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
    if "out" in keywords:
        raise Unsupported("writes into another tensor")
    if isinstance(owner, Torch) and name in DRAWS:
        return _draw(node, name, args, keywords)
    if isinstance(owner, Torch) and args:
        # torch.triu(x) is x.triu().
        owner, *args = args
    if isinstance(owner, Tensor):
        return _method(owner, name, [*args, *keywords.values()])
    raise Unsupported(f"is none of torch.{', '.join(DRAWS)}")


def combine(left: Value, op: ast.operator, right: Value) -> Tensor:
    """Elementwise arithmetic that leaves one tensor's shape and dtype as they are."""
    tensor, other = (left, right) if isinstance(left, Tensor) and left.shape else (right, left)
    if not isinstance(tensor, Tensor):
        tensor, other = other, tensor
    assert isinstance(tensor, Tensor)
    if isinstance(other, Tensor):
        same_input = other.draw is tensor.draw and other.sizes == tensor.sizes
        keeps_shape = same_input or not other.shape
        # A tensor without dimensions never widens a floating one that has some.
        keeps_dtype = other.dtype == tensor.dtype or (
            tensor.dtype in FLOATING_DTYPES and bool(tensor.shape) and not other.shape
        )
    else:
        keeps_shape = as_number(other) is not None
        keeps_dtype = tensor.dtype in FLOATING_DTYPES or isinstance(as_number(other), int)
    if tensor.dtype in FLOATING_DTYPES:
        elementwise = isinstance(op, ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow)
    else:
        elementwise = isinstance(op, ast.Add | ast.Sub | ast.Mult) and tensor.dtype != "bool"
    if not (elementwise and keeps_shape and keeps_dtype):
        raise Unsupported("may change the shape or dtype of a tensor")
    return tensor


def _draw(node: ast.Call, name: str, args: list[Value], keywords: dict[str, Value]) -> Tensor:
    if "size" in keywords:
        size = keywords["size"]
    elif args and (name == "randint" or (len(args) == 1 and isinstance(args[0], tuple | list))):
        size = args[-1]
    else:
        size = args or None
    if not isinstance(size, tuple | list):
        raise Unsupported("has no shape")
    dtype = keywords.get("dtype") or Dtype("int64" if name == "randint" else "fp32")
    if not isinstance(dtype, Dtype):
        raise Unsupported("has a dtype that is not known")
    return Tensor(node, tuple(map(_dimension, size)), dtype.name)


def _dimension(size: Value) -> Named | int:
    number = as_number(size)
    if not isinstance(number, int) or number < 0:
        raise Unsupported("has a size that is negative or no whole number")
    return size if isinstance(size, Named) else number


def _method(tensor: Tensor, name: str, args: list[Value]) -> Value:
    if any(isinstance(argument, Tensor) for argument in args):
        raise Unsupported("mixes two tensors")
    cast = next((argument.name for argument in args if isinstance(argument, Dtype)), None)
    if name in _CAST_METHODS:
        return replace(tensor, dtype=_CAST_METHODS[name])
    if name == "size" and not args:
        return tensor.shape
    keeps_shape = (
        name == "to"
        or (name == "type" and cast)
        or name in _KEEP_ANY_TENSOR
        or (name in _KEEP_FLOATING and tensor.dtype in FLOATING_DTYPES)
    )
    if not keeps_shape:
        raise Unsupported("may change the shape or dtype of a tensor")
    return replace(tensor, dtype=cast or tensor.dtype)
