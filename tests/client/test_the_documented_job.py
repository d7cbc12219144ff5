"""The client as a user gets it, outside the checkout, through the very steps of the job in docs/publishers/ci.md."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.client.invented import KERNEL, write_results
from tests.support.installing import link_packages, make_venv, needed_by, run
from tests.support.needs import PROJECT
from tests.support.site import PATIENCE_SECONDS

WORKFLOW = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (PROJECT / "docs/publishers/ci.md").read_text(), re.S)[1])
STEPS = [step for step in WORKFLOW["jobs"]["benchmarks"]["steps"] if "run" in step]
MACHINE_AND_GPU = '--set machine="$MACHINE" --set gpu="$GPU"'
# What GitHub runs for `shell: bash`.
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


@dataclass
class Runner:
    """A machine that has a new Python environment, and nothing of this one's."""

    folder: Path
    env: dict
    key: str

    def shell(self, script, **env):
        options = {"capture_output": True, "text": True, "timeout": PATIENCE_SECONDS, "stdin": subprocess.DEVNULL}
        return subprocess.run([*BASH, script], cwd=self.folder, env=self.env | env, **options)

    def output_of(self, script, **env):
        done = self.shell(script, **env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def job(self, event, commit, slower=None, is_fork=False, **env):
        """Measures, and runs the step for that event. The result has the job's summary too."""
        write_results(self.folder / "bench.json", commit, slower)
        (step,) = [step for step in STEPS if step.get("if") == f"github.event_name == '{event}'"]
        secrets = {"${{ secrets.KERNELINDEX_KEY }}": "" if is_fork else self.key}
        summary = self.folder / "summary.md"
        summary.write_text("")
        given = {"GITHUB_SHA": hash_of(commit), "GITHUB_REF_NAME": "main", "GITHUB_STEP_SUMMARY": str(summary)}
        done = self.shell(step["run"], **given | {name: secrets[value] for name, value in step["env"].items()} | env)
        done.summary = summary.read_text()
        return done


def hash_of(commit):
    return hashlib.sha1(f"invented commit {commit}".encode()).hexdigest()


def install_client(runner, origin, packages, tools):
    """Only the declared dependencies are there. pip has no index, so it refuses if they are not enough."""
    declared = tomllib.loads((PROJECT / "client/pyproject.toml").read_text())
    link_packages(needed_by(declared["project"]["dependencies"]), packages)
    # pip and the build backend are lent for this step alone.
    tools.mkdir()
    link_packages(needed_by(["pip", *declared["build-system"]["requires"]]), tools)
    if origin == "git":
        (step,) = [step for step in STEPS if step["name"] == "Install kix"]
        script = step["run"].replace("URL_OF_THIS_REPOSITORY", PROJECT.as_uri())
    else:
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", runner.folder, cwd=PROJECT / "client")
        script = "python -m pip install kernelindex_client-*.whl"
    runner.output_of(f"{script} --no-index --no-build-isolation", PYTHONPATH=str(tools))


@pytest.fixture(params=["wheel", "git"])
def runner(request, live_site, tmp_path):
    origin, venv, folder = request.param, tmp_path / "venv", tmp_path / "work"
    folder.mkdir()
    slug, key = live_site.new_trusted_project(f"invented-from-{origin}")
    own = {"KERNELINDEX_URL": live_site.url, "PROJECT": slug, "MACHINE": f"invented-{origin}"}
    assert own.keys() <= WORKFLOW["env"].keys()
    machine = {"PATH": f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    runner = Runner(folder, machine | WORKFLOW["env"] | own, key)
    install_client(runner, origin, make_venv(venv), tmp_path / "tools")
    return runner


@pytest.mark.release
def test_an_installed_client_publishes_ten_commits_fails_a_slower_one_and_saves_a_kernel(runner):
    has_only_the_client(runner)
    publishes_ten_commits(runner)
    lets_a_job_run_again(runner)
    fails_only_a_slower_eleventh(runner)
    finds_a_kernel_and_saves_its_source(runner)


def has_only_the_client(runner):
    code = (
        "from importlib.util import find_spec;"
        "print(find_spec('django'), find_spec('torch'), find_spec('kernelindex_client').origin)"
    )
    django, torch, client = runner.output_of('python -c "$CODE"', CODE=code).split()
    assert (django, torch) == ("None", "None")
    assert Path(client).is_relative_to(runner.folder.parent / "venv")
    # The one command that has dependencies. It ends with its input.
    assert runner.output_of("kix mcp") == ""


def publishes_ten_commits(runner):
    young = runner.job("pull_request", 0)
    assert young.returncode == 0, young.stderr
    assert young.summary.startswith("### Cannot tell")
    assert "\n::warning::" in young.stdout
    for commit in range(1, 11):
        pushed = runner.job("push", commit)
        assert pushed.stdout.startswith("Published.\nRuns        3 new"), pushed.stdout + pushed.stderr
        assert (pushed.returncode, pushed.stderr) == (0, "")
        assert hash_of(commit) in pushed.stdout


def lets_a_job_run_again(runner):
    assert runner.job("push", 10).stdout.startswith("Nothing new")
    measured_again = runner.job("push", 3, slower={"invented_copy/1024": 1.002})
    assert measured_again.stdout.startswith("Published."), measured_again.stdout + measured_again.stderr
    checked = runner.output_of(f'kix check bench.json --set project="$PROJECT" {MACHINE_AND_GPU} --json')
    assert [case["commits"] for case in json.loads(checked)["cases"]] == [10, 10, 10]


def fails_only_a_slower_eleventh(runner):
    slower = runner.job("pull_request", 11, slower={"invented_scale/4096": 1.12}, is_fork=True)
    assert slower.returncode == 1, slower.stdout + slower.stderr
    shown, folded = slower.summary.split("<details>")
    assert re.search(r"invented_scale.*4096.*\| \*\*Slower\*\* \|.*\| \+1\d\.\d% \|", shown)
    assert "Unchanged: 2" in folded

    steady = runner.job("pull_request", 11, is_fork=True)
    assert (steady.returncode, steady.stderr) == (0, "")
    assert steady.summary.startswith("### No regression")

    misspelt = runner.job("pull_request", 11, is_fork=True, PROJECT="invented-by-nobody")
    assert (misspelt.returncode, misspelt.summary) == (2, "")
    assert "invented-by-nobody" in misspelt.stderr


def finds_a_kernel_and_saves_its_source(runner):
    name = f"invented_{runner.env['MACHINE'].rpartition('-')[2]}ling"
    write_results(runner.folder / "kernel.json", 12, microseconds={name: 30})
    (runner.folder / f"{name}.cu").write_text(KERNEL + f"// {name}\n")
    settings = f"{MACHINE_AND_GPU} --set licence=MIT"
    runner.output_of(f"kix submit kernel.json --kernel {name}.cu {settings}", KERNELINDEX_KEY=runner.key)

    found = runner.output_of(f"kix search {name}")
    (address,) = set(re.findall(r"http://\S+/runs/\S+", found))
    saved = json.loads(runner.output_of('kix get "$RUN" --out saved --json', RUN=address))
    assert (runner.folder / "saved" / saved["files"][0]).read_text() == KERNEL + f"// {name}\n"
    origin = (runner.folder / "saved/ORIGIN.txt").read_text()
    assert "MIT" in origin
    assert address in origin


def test_the_jobs_scripts_run_in_bash_and_take_no_context_but_through_variables():
    assert WORKFLOW["defaults"]["run"]["shell"] == "bash"
    assert [step["name"] for step in STEPS if "${{" in step["run"]] == []
