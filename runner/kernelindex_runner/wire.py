"""What the supervisor and its children agree on. They exchange JSON lines and raw bytes, never pickles."""

import hashlib
from typing import Any, NamedTuple

Json = dict[str, Any]


class Dtype(NamedTuple):
    torch_name: str
    size_bytes: int


# By the result's name for each.
DTYPES = {
    "fp64": Dtype("float64", 8),
    "fp32": Dtype("float32", 4),
    "fp16": Dtype("float16", 2),
    "bf16": Dtype("bfloat16", 2),
    "fp8_e4m3": Dtype("float8_e4m3fn", 1),
    "fp8_e5m2": Dtype("float8_e5m2", 1),
    "complex64": Dtype("complex64", 8),
    "complex128": Dtype("complex128", 16),
    "int64": Dtype("int64", 8),
    "int32": Dtype("int32", 4),
    "int16": Dtype("int16", 2),
    "int8": Dtype("int8", 1),
    "uint8": Dtype("uint8", 1),
    "bool": Dtype("bool", 1),
}
# Each has a module in children/kinds. A request without a setup is of the first.
KINDS = ("pytorch_module", "solution")
PROBLEM_NAMES = ("Model", "get_inputs", "get_init_inputs")
CANDIDATE_NAMES = ("ModelNew",)
MAX_TENSORS = 64
# Of all the recorded inputs of one job. A site offers none that has more.
MAX_TENSOR_BYTES = 128 << 20
MAX_DIMENSIONS = 16
WITNESS_VALUES = 512


def digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def witness_positions(count: int, seed: int) -> range:
    """Which of an output's values are copied the moment a call returns, before the child knows if it is checked."""
    # An odd step does not stay in one column of a tensor whose sizes are powers of two.
    step = (count // WITNESS_VALUES) | 1
    return range(seed % step, count, step)
