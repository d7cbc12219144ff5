"""Compares two files of raw tensor values, a slice at a time, so that size does not matter."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch

from kernelindex_runner.wire import DTYPES, Json

# Small enough for a slice and what is computed from it to stay in a core's cache.
SLICE_VALUES = 1 << 16


@dataclass
class SavedOutput:
    path: str
    start: int
    count: int
    dtype: str

    def slices(self) -> Iterator[tuple[bytearray, torch.Tensor]]:
        """Each as bytes and as values. The next one overwrites it."""
        name, size = DTYPES[self.dtype]
        buffer = bytearray()
        with Path(self.path).open("rb") as file:
            file.seek(self.start)
            for done in range(0, self.count, SLICE_VALUES):
                if (length := min(SLICE_VALUES, self.count - done) * size) != len(buffer):
                    buffer = bytearray(length)
                    values = torch.frombuffer(buffer, dtype=torch.uint8 if name == "bool" else getattr(torch, name))
                if file.readinto(buffer) != length:
                    raise EOFError("a file of outputs is cut short")
                yield buffer, values.float() if values.is_floating_point() and size < 4 else values

    @cached_property
    def mean_magnitude(self) -> float:
        total, count = 0.0, 0
        for _, values in self.slices():
            magnitudes = values.abs()
            if not math.isfinite(subtotal := float(magnitudes.sum())):
                magnitudes = magnitudes[magnitudes.isfinite()]
                subtotal = float(magnitudes.double().sum())
            total, count = total + subtotal, count + magnitudes.numel()
        return min(total / max(count, 1), sys.float_info.max)


def saved_outputs(path: str, outputs: list[Json]) -> Iterator[SavedOutput]:
    start = 0
    for output in outputs:
        count = math.prod(output["shape"])
        yield SavedOutput(path, start, count, output["dtype"])
        start += count * DTYPES[output["dtype"]].size_bytes


def compare(actual_path: str, expected_path: str, outputs: list[Json], tolerances: list[float]) -> Json:
    """A value passes within tolerance * (its expected magnitude + the mean magnitude of that output).

    `needed` is, for each output, the least tolerance at which it would pass.
    """
    torch.set_num_threads(1)
    found: Json = {"count": 0, "wrong": 0, "nonFinite": 0, "maxError": 0.0, "zerosPass": True, "referenceHasNan": False}
    found["needed"] = []
    each_output = zip(
        saved_outputs(actual_path, outputs), saved_outputs(expected_path, outputs), tolerances, strict=True
    )
    for number, (ours, theirs, tolerance) in enumerate(each_output, 1):
        found["needed"].append(0.0)
        pairs = zip(ours.slices(), theirs.slices(), strict=True)
        for index, ((actual_bytes, actual), (expected_bytes, expected)) in enumerate(pairs):
            found["zerosPass"] = found["zerosPass"] and _zeros_pass(expected, tolerance, theirs)
            found["referenceHasNan"] |= bool(expected.sum().isnan() and expected.isnan().any())
            if actual_bytes == expected_bytes:
                continue
            wrong = _compare_slice(actual, expected, tolerance, theirs, found)
            if wrong is not None and "example" not in found:
                found["example"] = (
                    f"Value {index * SLICE_VALUES + wrong:,} of output {number} is {actual[wrong].item():.8g}, "
                    f"and the reference's is {expected[wrong].item():.8g}."
                )
        found["count"] += ours.count
    return found


def _zeros_pass(expected: torch.Tensor, tolerance: float, whole: SavedOutput) -> bool:
    if not expected.any():
        return True
    # The largest value is at least the mean, so it is too far from zero for any tolerance below a half.
    if tolerance < 0.5:
        return False
    largest = float(expected.abs().max())
    return math.isfinite(largest) and largest <= tolerance * (largest + whole.mean_magnitude)


def _compare_slice(
    actual: torch.Tensor, expected: torch.Tensor, tolerance: float, whole: SavedOutput, found: Json
) -> int | None:
    """Adds to what has been found, and returns the position of the first wrong value."""
    if expected.is_floating_point() or expected.is_complex():
        error = (actual - expected).abs()
        needed = error / expected.abs().add_(whole.mean_magnitude)
        # Masks are slow, and of use only where a value is not finite or the whole output is zero.
        if not needed.amax().isfinite():
            alike = (actual == expected) | (actual.isnan() & expected.isnan())
            needed = needed.nan_to_num(math.inf, math.inf).masked_fill(alike, 0)
            error = error.nan_to_num(0, 0)
            found["nonFinite"] += int((expected.isfinite() & ~actual.isfinite()).sum())
    else:
        # A double cannot tell large integers apart, so it serves only to report the error.
        error, needed = (actual.double() - expected.double()).abs(), torch.where(actual == expected, 0.0, math.inf)
    found["maxError"] = max(found["maxError"], float(error.amax()))
    found["needed"][-1] = max(found["needed"][-1], float(most := needed.amax()))
    if most <= tolerance:
        return None
    wrong = needed > tolerance
    found["wrong"] += int(wrong.count_nonzero())
    return int(wrong.view(torch.uint8).argmax())
