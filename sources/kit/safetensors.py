"""Takes one tensor out of a safetensors file: eight bytes of length, a header in JSON, then raw values."""

import json
import math
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from runs.manifests.fields import Count
from runs.vocabulary.dtypes import BYTES_PER_ELEMENT
from sources.kit.reader import BadResult, checked

MAX_HEADER_BYTES = 2**20
_LENGTH_BYTES = 8
_LFS_POINTER = b"version https://git-lfs"
_DTYPES = {
    "F64": "fp64", "F32": "fp32", "F16": "fp16", "BF16": "bf16", "F8_E4M3": "fp8_e4m3", "F8_E5M2": "fp8_e5m2",
    "I64": "int64", "I32": "int32", "I16": "int16", "I8": "int8", "U8": "uint8", "BOOL": "bool",
}  # fmt: skip


class _Entry(BaseModel):
    dtype: str
    shape: list[Count]
    data_offsets: tuple[Count, Count]


@dataclass(frozen=True)
class RawTensor:
    shape: list[int]
    dtype: str
    # Little-endian, in row-major order.
    content: bytes


def tensor_in(file: bytes, key: str) -> RawTensor:
    """Raises BadResult."""
    header, values = _parts(file)
    if key not in header:
        raise BadResult(f"it has no tensor {key!r}")
    entry = checked(_Entry, header[key])
    if entry.dtype not in _DTYPES:
        raise BadResult(f"its tensor {key!r} has the dtype {entry.dtype[:20]!r}, which is not supported")
    dtype, (start, end) = _DTYPES[entry.dtype], entry.data_offsets
    if len(entry.shape) > 16 or end - start != math.prod(entry.shape) * BYTES_PER_ELEMENT[dtype]:
        raise BadResult(f"the offsets of its tensor {key!r} do not fit that tensor's shape")
    if end > len(values):
        raise BadResult(f"it is cut short within its tensor {key!r}")
    return RawTensor(entry.shape, dtype, bytes(values[start:end]))


def _parts(file: bytes) -> tuple[dict[str, Any], memoryview]:
    if file.startswith(_LFS_POINTER):
        raise BadResult("it is a Git LFS pointer; fetch the file with git lfs pull")
    end = _LENGTH_BYTES + int.from_bytes(file[:_LENGTH_BYTES], "little")
    if end > min(len(file), MAX_HEADER_BYTES):
        raise BadResult("it does not start with the length of a safetensors header of at most 1 MiB")
    try:
        header = json.loads(file[_LENGTH_BYTES:end].decode())
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise BadResult("its header is no JSON object")
    return header, memoryview(file)[end:]
