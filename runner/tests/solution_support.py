"""A small definition with a recorded input, and solutions of it, as a site would describe them."""

import hashlib
import struct

from runner_support import measure

from kernelindex_runner.harness import SourceFile

ROWS, COLUMNS, PICKED = 8, 32, [5, 0, 5, 7]
INDICES = struct.pack(f"<{len(PICKED)}i", *PICKED)
INDICES_DIGEST = f"sha256:{hashlib.sha256(INDICES).hexdigest()}"

REFERENCE = """
def run(Table, indices, scale):
    return Table[indices.long()] * scale
"""
# It is passed its output, and imports one file relatively and one from the top level.
SEVERAL_FILES = """==> helpers/rows.py <==
def pick(table, indices):
    assert indices.tolist() == [5, 0, 5, 7]
    return table.index_select(0, indices)

==> main.py <==
from scaling import scale_into
from .helpers.rows import pick


def gather(table, indices, scale, out):
    scale_into(out, pick(table, indices), scale)
    indices.zero_()

==> scaling.py <==
def scale_into(out, rows, scale):
    out.copy_(rows * scale)
"""
TRITON = """
import torch
import triton
import triton.language as tl


@triton.jit
def scaled_row(table, indices, out, scale, COLUMNS: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, COLUMNS)
    values = tl.load(table + tl.load(indices + row) * COLUMNS + columns)
    tl.store(out + row * COLUMNS + columns, values * scale)


def gather(table, indices, *, scale):
    out = torch.empty(len(indices), table.shape[1], device=table.device)
    scaled_row[(len(indices),)](table, indices, out, scale, COLUMNS=table.shape[1])
    return out
"""


def setup(**changes):
    return {
        "kind": "solution",
        "workload": "sha256:" + "0" * 64,
        "entryPoint": {"path": "main.py", "symbol": "gather"},
        "tensors": [INDICES_DIGEST],
        "publishedTolerance": {"absolute": 0.01, "relative": 0.01, "matchedRatio": 0.95},
        "details": {
            "axes": {"rows": ROWS, "columns": COLUMNS, "picked": len(PICKED)},
            "inputs": [
                {"name": "table", "shape": [ROWS, COLUMNS], "dtype": "fp32", "values": "normal"},
                {"name": "indices", "shape": [4], "dtype": "int32", "values": "recorded", "digest": INDICES_DIGEST},
                {"name": "scale", "shape": [], "dtype": "fp32", "values": "given", "value": 0.5},
            ],
            "outputs": [{"name": "out", "shape": [len(PICKED), COLUMNS], "dtype": "fp32"}],
            "inputMaker": None,
        },
    } | changes


def measure_solution(text, **options):
    problem, solution = SourceFile("problem.py", REFERENCE), SourceFile("candidate.py", text)
    return measure(
        solution, problem, setup=setup(), tensors={INDICES_DIGEST: INDICES}, reads_all_inputs=False, **options
    )
