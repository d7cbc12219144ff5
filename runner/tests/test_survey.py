import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from runner_support import problem

RUNNER = Path(__file__).parent.parent


@pytest.fixture
def survey(tmp_path):
    folder = tmp_path / "KernelBench/level1"
    folder.mkdir(parents=True)
    (folder / "1_Product.py").write_text(problem().text)
    (folder / "2_Broken.py").write_text("import no_such_package\n" + problem().text)

    def run(lines, *options):
        results = tmp_path / "results.jsonl"
        results.write_text("".join(f"{line}\n" for line in lines))
        command = [sys.executable, RUNNER / "survey.py", tmp_path, "--results", results, *options]
        environment = os.environ | {"PYTHONPATH": str(RUNNER)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False), results

    return run


def outcome(name, status, device="cpu"):
    facts = {"problem": f"level1/{name}", "device": device, "compile": None, "status": status}
    return json.dumps({**facts, "cause": "", "mediansMs": [], "drifts": []})


def test_the_last_outcome_on_this_device_counts(survey):
    lines = [outcome("1_Product", "timeout"), outcome("1_Product", "passed"), outcome("2_Broken", "passed", "cuda")]
    done, _ = survey(lines, "--budget", "0")
    assert done.stdout == "1 passed, 1 beyond the budget\n"


def test_a_line_that_is_cut_short_is_named(survey):
    done, results = survey([outcome("1_Product", "passed"), outcome("2_Broken", "passed")[:30]])
    assert done.returncode == 2
    assert f"{results}, line 2: this is no survey's outcome" in done.stderr


@pytest.mark.usefixtures("measuring_host")
def test_only_those_that_did_not_pass_are_measured_again(survey):
    lines = [outcome("1_Product", "passed"), outcome("2_Broken", "timeout")]
    done, results = survey(lines, "--redo", "--jobs", "2", "--only", "level1/1", "level1/2")
    assert done.stdout.endswith("1 passed, 1 invalid_reference\n")
    [added] = map(json.loads, results.read_text().splitlines()[2:])
    assert "no_such_package" in added["cause"]
