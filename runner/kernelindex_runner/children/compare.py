"""Compares two files of raw tensor values, a slice at a time, so that size does not matter."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from kernelindex_runner.wire import DTYPES, Json

SLICE_VALUES = 1 << 17


def compare(actual_path: str, expected_path: str, outputs: list[Json], tolerances: list[float]) -> Json:
    """A value passes within tolerance * (its expected magnitude + the mean magnitude of that output)."""
    torch.set_num_threads(1)
    found: Json = {"count": 0, "wrong": 0, "nonFinite": 0, "maxError": 0.0, "zerosPass": True, "referenceHasNan": False}
    start = 0
    for number, (output, tolerance) in enumerate(zip(outputs, tolerances, strict=True), 1):
        count, dtype = math.prod(output["shape"]), output["dtype"]
        scale = _mean_magnitude(_slices(expected_path, start, count, dtype)) if tolerance else 0.0
        pairs = zip(_slices(actual_path, start, count, dtype), _slices(expected_path, start, count, dtype), strict=True)
        for index, (actual, expected) in enumerate(pairs):
            wrong = _compare_slice(actual, expected, tolerance, scale, found)
            if wrong is not None and "example" not in found:
                found["example"] = (
                    f"Value {index * SLICE_VALUES + wrong:,} of output {number} is {actual[wrong].item():.8g}, "
                    f"and the reference's is {expected[wrong].item():.8g}."
                )
        found["count"] += count
        start += count * DTYPES[dtype].size_bytes
    return found


def _compare_slice(
    actual: torch.Tensor, expected: torch.Tensor, tolerance: float, scale: float, found: Json
) -> int | None:
    """Adds to what has been found, and returns the position of the first wrong value."""
    if not found["zerosPass"] and torch.equal(actual, expected):
        return None
    finite = expected.isfinite()
    if expected.is_floating_point() or expected.is_complex():
        error, magnitude = (actual - expected).abs(), expected.abs()
        allowed = tolerance * (magnitude + scale)
        right = (finite & (error <= allowed)) | (actual == expected) | (actual.isnan() & expected.isnan())
        found["zerosPass"] &= bool((finite & (magnitude <= allowed)).all())
    else:
        # A double cannot tell large integers apart, so it serves only to report the error.
        error, right = (actual.double() - expected.double()).abs(), actual == expected
        found["zerosPass"] &= not expected.any()
    found["referenceHasNan"] |= bool(expected.isnan().any())
    found["nonFinite"] += int((finite & ~actual.isfinite()).sum())
    found["maxError"] = max(found["maxError"], float(error.nan_to_num(0, 0, 0).max()))
    if right.all():
        return None
    found["wrong"] += int((~right).sum())
    return int((~right).nonzero()[0])


def _mean_magnitude(slices: Iterator[torch.Tensor]) -> float:
    total, count = 0.0, 0
    for values in slices:
        magnitudes = values.abs()
        if not math.isfinite(subtotal := float(magnitudes.sum())):
            magnitudes = magnitudes[magnitudes.isfinite()]
            subtotal = float(magnitudes.double().sum())
        total, count = total + subtotal, count + magnitudes.numel()
    return min(total / max(count, 1), sys.float_info.max)


def _slices(path: str, start: int, count: int, dtype: str) -> Iterator[torch.Tensor]:
    name, size = DTYPES[dtype]
    with Path(path).open("rb") as file:
        file.seek(start)
        for done in range(0, count, SLICE_VALUES):
            buffer = bytearray(min(SLICE_VALUES, count - done) * size)
            if file.readinto(buffer) != len(buffer):
                raise EOFError("a file of outputs is cut short")
            values = torch.frombuffer(buffer, dtype=torch.uint8 if dtype == "bool" else getattr(torch, name))
            yield values.float() if values.is_floating_point() and size < 4 else values
