"""`kernelindex-runner reproduce` as a process, with a running site and PyTorch on this CPU."""

import json
import os
import subprocess
import sys

import pytest
from kernelindex_runner.harness import sandbox_problem

from tests.support.needs import PROJECT, absent
from tests.support.reruns import SCHEMA, make_result
from tests.support.site import PATIENCE_SECONDS
from tests.support.visits import api

PROBLEM = """
import time

import torch


class Model(torch.nn.Module):
    def forward(self, x):
        time.sleep(0.03)
        return x * 2


def get_inputs():
    return [torch.rand(16, 16)]


def get_init_inputs():
    return []
"""
# It fails to load if any process that it can see was started with the key.
CANDIDATE = """
from pathlib import Path

import torch

assert b"HOME=" in Path("/proc/self/environ").read_bytes()
for file in Path("/proc").glob("[0-9]*/environ"):
    try:
        assert b"KERNELINDEX_KEY" not in file.read_bytes()
    except PermissionError:
        pass


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return x + x
"""
PREPARATION = """
from accounts.api_keys import WRITE, create_key
from accounts.models import User
from sources.imports.importing import import_source
import_source("runner-result", {path!r})
print(create_key(User.objects.create_user("ada"), "test", [WRITE]))
"""


@pytest.mark.any_database
def test_a_run_is_measured_beside_ones_own_kernel_then_posted_and_submitted(pytorch, migrated_site, tmp_path):
    if problem := sandbox_problem():
        absent(problem)
    (tmp_path / "run.json").write_text(json.dumps(make_result(problem=PROBLEM)))
    (tmp_path / "adding.py").write_text(CANDIDATE)
    key = migrated_site.python(PREPARATION.format(path=str(tmp_path / "run.json")))
    env = {"PYTHONPATH": str(PROJECT / "runner"), "no_proxy": "*", "OMP_NUM_THREADS": "1", "KERNELINDEX_KEY": key}
    with migrated_site.serving("--offline", "--workers", "1") as server:
        (run,) = api(server, "runs")["runs"]
        command = [sys.executable, "-m", "kernelindex_runner", "reproduce", f"{server.url}/runs/{run['digest']}#notes"]
        command += ["--candidate", "adding.py", "--device", "cpu", "--samples", "10", "--warmups", "1"]
        command += ["--out", "out.json", "--post", "--submit", "--machine", "desk", "--licence", "MIT"]
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | env | {"KERNELINDEX_URL": server.url},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        print(done.stdout, done.stderr)
        assert done.returncode == 0
        after = api(server, f"runs/{run['id']}")
        (note,) = after["attestations"]
        posted = api(server, f"attestations/{note['id']}/result")["result"]

    assert done.stdout.startswith("About to run code that others wrote.")
    expected = ("The run is from NVIDIA H100 PCIe", "Yes: your kernel is", "rank 1 of 2: adding")
    assert all(part in done.stdout for part in expected)
    published, own = (json.loads((tmp_path / name).read_text()) for name in ("out.json", "out.candidate.json"))
    SCHEMA.validate(own)
    assert posted["samplesNs"] == published["samplesNs"] and min(published["samplesNs"]) >= 30_000_000
    assert (note["type"], after["evidence"]) == ("environment_note", run["evidence"])
    assert migrated_site.rows("SELECT state FROM sources_submission") == [("pending",)]
