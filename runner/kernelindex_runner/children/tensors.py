"""Takes outputs apart without running any code that they might carry."""

import ctypes
import hashlib
from collections.abc import Iterator

import torch

from kernelindex_runner.children.guards import Finding
from kernelindex_runner.wire import DTYPES, MAX_DIMENSIONS, MAX_TENSORS, Json, witness_positions

DTYPE_NAMES = {getattr(torch, name): short for short, (name, _) in DTYPES.items()}
SLICE_VALUES = 1 << 22


def leaves(value: object) -> Iterator[object]:
    # Through the base types, because a subclass could do its work when it is iterated.
    kind = type(value)
    if issubclass(kind, dict):
        items = [item for _, item in sorted(dict.items(value), key=lambda pair: str(pair[0]))]  # type: ignore[arg-type,var-annotated]
    elif issubclass(kind, tuple | list):
        items = list((tuple if issubclass(kind, tuple) else list).__iter__(value))  # type: ignore[arg-type]
    else:
        yield value
        return
    for item in items:
        yield from leaves(item)


def plain_tensors(output: object, device: str) -> list[torch.Tensor]:
    tensors = []
    for leaf in leaves(output):
        if leaf is None:
            continue
        if type(leaf) in (bool, int, float):
            leaf = torch.tensor(leaf, device=device)
        if not isinstance(leaf, torch.Tensor):
            raise Finding("not_tensor", f"It returned a {type(leaf).__name__}, not a tensor.")
        if type(leaf) not in (torch.Tensor, torch.nn.Parameter):
            raise Finding("subclass", f"It returned {type(leaf).__name__}, a subclass that could compute when read.")
        # A new object for the same memory, without any attribute that was set on the old one.
        tensor = torch.Tensor.detach(leaf)
        if tensor.device.type != device or tensor.layout != torch.strided or tensor.is_nested:
            raise Finding("not_tensor", f"It returned a tensor that is not a dense one on the {device} device.")
        tensors.append(tensor)
    return tensors


def describe(tensors: list[torch.Tensor]) -> list[Json]:
    if len(tensors) > MAX_TENSORS or any(tensor.dim() > MAX_DIMENSIONS for tensor in tensors):
        raise Finding("too_many", f"There are over {MAX_TENSORS} tensors, or over {MAX_DIMENSIONS} dimensions in one.")
    for tensor in tensors:
        if tensor.dtype not in DTYPE_NAMES:
            raise Finding("not_tensor", f"The harness cannot compare tensors of {tensor.dtype}.")
    return [{"shape": list(tensor.shape), "dtype": DTYPE_NAMES[tensor.dtype]} for tensor in tensors]


def witness(tensors: list[torch.Tensor], seed: int) -> str:
    """A digest of values from all over the outputs. A whole copy would double the memory and swamp the timing."""
    digest = hashlib.sha256()
    for tensor in tensors:
        at = witness_positions(tensor.numel(), seed)
        if tensor.is_contiguous():
            digest.update(_raw(tensor.view(-1)[at.start :: at.step]))
        else:
            remaining, indices = torch.arange(at.start, at.stop, at.step, device=tensor.device), []
            for size in reversed(tensor.shape):
                indices.append(remaining % size)
                remaining = remaining // size
            digest.update(_raw(tensor[tuple(reversed(indices))]))
    return digest.hexdigest()


def raw_slices(tensor: torch.Tensor) -> Iterator[bytes]:
    """The values in row-major order, with no whole copy even of a tensor that is laid out otherwise."""
    if tensor.numel() <= SLICE_VALUES:
        yield _raw(tensor)
    elif len(tensor) == 1:
        yield from raw_slices(tensor[0])
    else:
        rows = max(SLICE_VALUES * len(tensor) // tensor.numel(), 1)
        for start in range(0, len(tensor), rows):
            yield from raw_slices(tensor[start : start + rows])


def _raw(tensor: torch.Tensor) -> bytes:
    if tensor.dtype == torch.bool:
        # A kernel may write any byte but 0 for true. Some of PyTorch's copies make it 1, and others keep it.
        tensor = tensor.view(torch.uint8) != 0
    dense = tensor.resolve_conj().resolve_neg().contiguous().cpu()
    return ctypes.string_at(dense.data_ptr(), dense.nbytes) if dense.nbytes else b""
