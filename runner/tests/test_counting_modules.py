import csv
import hashlib
import os
import subprocess
import sys
from pathlib import Path

RUNNER = Path(__file__).parent.parent
MODULE = """import torch
from torch import nn

class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.unused = {layer}, nn.Linear(99, 99)

    def forward(self, x):
        return {forward}

def get_init_inputs():
    return []

def get_inputs():
    return [torch.rand({shape})]
"""


def module(layer, shape, forward="self.layer(x)"):
    return MODULE.format(layer=layer, shape=shape, forward=forward)


def commit(clone, files):
    for name, text in files.items():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text(text)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Change"]):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", "-C", clone, *identity, *arguments], check=True, capture_output=True)


def test_the_timed_and_the_present_revision_of_each_module_are_counted(pytorch, tmp_path):
    product = "KernelBench/level1/1_Product.py"
    timed, between, present = (module("nn.Linear(8, 4, bias=False)", f"{rows}, 8, device='cuda'") for rows in (2, 3, 5))
    convolution = module("nn.Conv1d(2, 3, 5)", "1, 2, 14", "self.layer(x).argmax(1)")
    recurrent = module("nn.LSTM(4, 8, bias=False, batch_first=True)", "2, 100, 4", "self.layer(x)[0]")
    commit(tmp_path, {product: timed, "results/timing/host/baseline_time_torch.json": "{}"})
    commit(tmp_path, {product: between})
    others = {"2_Convolution": convolution, "3_Recurrent": recurrent, "4_Values": module("None", "2", "x[0].item()")}
    commit(tmp_path, {product: present} | {f"KernelBench/level1/{name}.py": text for name, text in others.items()})

    table = tmp_path / "counts.csv"
    command = [sys.executable, RUNNER / "count_kernelbench.py", tmp_path, table]
    done = subprocess.run(
        command, env=os.environ | {"OMP_NUM_THREADS": "1"}, capture_output=True, text=True, check=True
    )

    expected = {
        timed: ["2x8", 2 * 2 * 8 * 4, 0, 16, 32, 8, 0],
        present: ["5x8", 2 * 5 * 8 * 4, 0, 40, 32, 20, 0],
        convolution: ["1x2x14", 0, 2 * 10 * 3 * 2 * 5, 28, 33, 0, 10 * 8],
        recurrent: ["2x100x4", 0, 2 * 200 * 4 * 8 * (4 + 8), 800, 4 * 8 * (4 + 8), 1600, 0],
    }
    _, *rows = csv.reader(table.read_text().splitlines())
    assert {row[1]: row[2:] for row in rows} == {
        hashlib.sha256(text.encode()).hexdigest()[:16]: list(map(str, figures)) for text, figures in expected.items()
    }
    assert "level1/4" in done.stderr
    assert done.stdout.startswith("Counted 4 modules of 3 problems")
