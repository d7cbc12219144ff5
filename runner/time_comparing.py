"""Prints the CPU time that comparing outputs takes, for 256 MiB of fp32 values in the page cache."""

import tempfile
import time
from pathlib import Path

import torch

from kernelindex_runner.children.compare import compare
from kernelindex_runner.children.tensors import raw_slices

CASES = {"equal": 1, "within the tolerance": 1 + 1e-6, "wrong": 1.01}


def save(values: torch.Tensor, path: Path) -> str:
    with path.open("wb") as file:
        file.writelines(raw_slices(values))
    return str(path)


def main() -> None:
    values = torch.randn(1 << 26)
    with tempfile.TemporaryDirectory() as folder:
        expected = save(values, Path(folder, "expected"))
        for name, factor in CASES.items():
            actual = save(values * factor, Path(folder, "actual"))
            began = time.process_time()
            compare(actual, expected, [{"shape": [len(values)], "dtype": "fp32"}], [1e-4])
            print(f"{name}: {(time.process_time() - began) / values.nbytes * 1e9:.2f} s a GB")


if __name__ == "__main__":
    main()
