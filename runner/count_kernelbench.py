"""Writes the site's table of what each KernelBench module computes and moves.

    python runner/count_kernelbench.py KERNELBENCH_CLONE runs/vocabulary/kernelbench_counts.csv

It counts levels 1 to 3 as they are in HEAD, and as they were in each commit that recorded timings. The modules run in
this process, outside the sandbox, so give it only a clone that you trust.
"""

import argparse
import csv
import hashlib
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import torch

from module_counts import Counts, count_call, tensor_bytes

MAX_OPERATIONS = 100_000
DIGEST_DIGITS = 16
_PROBLEM = re.compile(r"KernelBench/level(\d)/(\d+)_.*\.py")
_LEVELS = ("KernelBench/level1", "KernelBench/level2", "KernelBench/level3")
COLUMNS = (
    "problem", "digest", "input_shapes", "product_flops", "cudnn_flops",
    "input_floats", "weight_floats", "output_floats", "integer_bytes",
)  # fmt: skip


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True).stdout


def revisions(clone: Path) -> list[tuple[int, int, str]]:
    """The level, the number and the blob of each module's text."""
    timed = git(clone, "log", "--format=%H", "--full-history", "--diff-filter=AM", "--", "results/timing/*.json")
    found = {}
    for commit in ("HEAD", *timed.decode().split()):
        for entry in git(clone, "ls-tree", "-rz", commit, "--", *_LEVELS).decode().split("\0")[:-1]:
            about, path = entry.split("\t", 1)
            if match := _PROBLEM.fullmatch(path):
                found.setdefault(about.split()[2], (int(match[1]), int(match[2])))
    return sorted((level, number, blob) for blob, (level, number) in found.items())


def figures(counts: Counts) -> list[object]:
    """Floats are counted and not weighed, because a run may cast them."""
    shapes = " ".join("x".join(map(str, tensor.shape)) for tensor in counts.inputs if tensor.dim())
    parts = (counts.inputs, counts.weights, counts.outputs)
    floats = [sum(tensor.numel() for tensor in part if tensor.is_floating_point()) for part in parts]
    integers = [tensor for part in parts for tensor in part if not tensor.is_floating_point()]
    return [shapes, counts.product_flops, counts.cudnn_flops, *floats, tensor_bytes(integers)]


def count_all(clone: Path, scratch: Path) -> list[list[object]]:
    rows = []
    for level, number, blob in revisions(clone):
        problem, text = f"level{level}/{number}", git(clone, "cat-file", "blob", blob)
        scratch.write_bytes(text)
        try:
            counts = count_call(scratch, MAX_OPERATIONS)
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:150]
            print(f"{problem} (blob {blob[:7]}) is left out: {cause}", file=sys.stderr)
        else:
            rows.append([problem, hashlib.sha256(text).hexdigest()[:DIGEST_DIGITS], *figures(counts)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path, help="with its whole history")
    parser.add_argument("table", type=Path, help="the CSV file to write")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if not options.table.parent.is_dir():
        parser.error(f"there is no folder {options.table.parent}")
    try:
        if git(options.clone, "rev-parse", "--is-shallow-repository").strip() == b"true":
            parser.error(f"{options.clone} is a shallow clone, which lacks the modules that were timed")
        with tempfile.TemporaryDirectory() as folder:
            rows = count_all(options.clone, Path(folder) / "module.py")
    except subprocess.CalledProcessError as error:
        parser.error(f"{options.clone}: {error.stderr.decode(errors='replace').strip()}")
    if not rows:
        parser.error(f"no module under {options.clone}/KernelBench could be counted")
    with options.table.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *rows])
    problems = {row[0] for row in rows}
    print(f"Counted {len(rows)} modules of {len(problems)} problems with PyTorch {torch.__version__}.")


if __name__ == "__main__":
    main()
