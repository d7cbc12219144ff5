"""A site on PostgreSQL and Redis, a Celery worker, and a runner that measures with PyTorch on this CPU."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from kernelindex_runner.harness import sandbox_problem
from playwright.sync_api import expect

from tests.support.needs import PROJECT, absent
from tests.support.services import Redis
from tests.support.site import Running, wait_for
from tests.support.visits import Visitor, api, sign_in, staffed_site

pytestmark = pytest.mark.postgresql

# It takes as long on a busy machine as on an idle one, or no band could tell a true claim from a false one.
PROBLEM = """
import time

import torch


class Model(torch.nn.Module):
    def forward(self, x):
        time.sleep(0.02)
        return x * 2


def get_inputs():
    return [torch.rand(16, 16)]


def get_init_inputs():
    return []
"""
SETTINGS = {
    "KERNELINDEX_TICK_SECONDS": "0.5",
    "KERNELINDEX_RERUN_BAND_PERCENT": "150",
    "KERNELINDEX_RERUN_DRIFT_PERCENT": "100000",
}


class Host:
    """The measuring machine."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.env = os.environ | {
            "PYTHONPATH": str(PROJECT / "runner"),
            "KERNELINDEX_RUNNER_DIR": str(folder / "state"),
            "no_proxy": "*",
            # Tests run side by side, and OpenMP's threads spin while they wait for each other.
            "OMP_NUM_THREADS": "1",
        }

    def start(self, *arguments):
        log = self.folder / f"{len(self.started)}.log"
        command = [sys.executable, "-m", "kernelindex_runner", *arguments]
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=output, stderr=output)
        self.started.append(Running(process, log))
        return self.started[-1]

    def run(self, *arguments, status=0):
        command = self.start(*arguments)
        assert command.wait() == status, command.output
        return command.output


@pytest.fixture
def host(pytorch, tmp_path):
    if problem := sandbox_problem():
        absent(problem)
    host = Host(tmp_path)
    yield host
    for command in host.started:
        command.stop()


@pytest.fixture
def server():
    with Redis() as redis, staffed_site(env=SETTINGS | {"REDIS_URL": redis.url, "KERNELINDEX_OFFLINE": "1"}) as server:
        server.site.spawn("celery", "-A", "kernelindex", "worker", "--beat", "--concurrency", "2", "--without-mingle")
        yield server


def publish(server, path, result):
    path.write_text(json.dumps(result))
    assert server.site.run("import_source", "runner-result", "--from", path).returncode == 0
    return api(server, "runs?source=runner-result")["runs"][0]["id"]


def verdicts(server, run):
    return [rerun["verdict"] for rerun in api(server, f"runs/{run}")["reruns"]]


def test_from_measuring_to_verified_and_back(host, server, browser):
    (host.folder / "doubling.py").write_text(PROBLEM)
    host.run("measure", "doubling.py", "--device", "cpu", "--samples", "10", "--warmups", "1", "--out", "result.json")
    result = json.loads((host.folder / "result.json").read_text())
    honest = publish(server, host.folder / "honest.json", result)
    too_fast = result | {
        "samplesNs": [sample // 5 for sample in result["samplesNs"]],
        "device": result["device"] | {"uuid": "another machine"},
        "measuredAt": result["measuredAt"][:-4] + "999Z",
    }
    publish(server, host.folder / "too-fast.json", too_fast)
    (false,) = {run["id"] for run in api(server, "runs?source=runner-result")["runs"]} - {honest}
    on_h100 = h100_run(server, host.folder / "h100.json", result)

    page, root = browser.new_page(), Visitor(server, "root")
    sign_in(page, server, "mod")
    page.goto(f"{server.url}/runs/{honest}")
    expect(page.locator(".headline")).to_contain_text("Reproducible evidence")
    page.get_by_role("link", name="Request a rerun").click()
    page.get_by_role("button", name="Send the request").click()
    expect(page.locator("main")).to_contain_text("is waiting for a moderator")
    root.open("/admin/runs/run/", action="approve_problem", _selected_action=[on_h100, honest], reason="Read it")

    token = re.search(r"kir_\w+", root.open("/admin/reruns/runner/add/", name="cpu-1")[1])[0]
    host.run("enroll", server.url, token, "--device", "cpu")
    killed = host.start("work")
    killed.wait_for_output("measuring run")
    killed.stop(signal.SIGKILL)
    runner = host.start("work")
    assert wait_for(lambda: verdicts(server, honest), "the rerun") == ["confirmed"], runner.output
    page.reload()
    expect(page.locator(".headline")).to_contain_text("Verified evidence")

    page.get_by_text("Signed result").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download it").click()
    assert "The signature holds" in host.run("verify", download.value.path())
    (host.folder / "altered.json").write_text(download.value.path().read_text().replace("passed", "failed"))
    assert "does not hold" in host.run("verify", "altered.json", status=1)

    root.open("/admin/runs/run/", action="queue_rerun", _selected_action=false, reason="Too fast")
    assert wait_for(lambda: verdicts(server, false), "the second rerun") == ["not_reproduced"], runner.output
    assert "Rerun by cpu-1: not reproduced" in root.open("/admin/attestations/report/")[1]
    assert "no H100 PCIe runner is online" in server.get("/reruns").text
    assert server.site.rows("SELECT state, attempts FROM reruns_job ORDER BY attempts") == [
        ("waiting", 0),
        ("done", 1),
        ("done", 2),
    ]

    root.open("/admin/reruns/runner/", action="revoke", _selected_action=1, reason="Retired")
    assert (runner.wait(), "revoked: Retired" in runner.output) == (1, True)
    assert api(server, f"runs/{honest}")["evidence"] == "reproducible"
    assert server.site.run("verify_catalog").returncode == 0


def h100_run(server, path, result):
    publish(server, path, result | {"device": result["device"] | {"kind": "cuda", "name": "H100 PCIe", "uuid": "GPU"}})
    return api(server, "runs?source=runner-result&hardware=NVIDIA+H100")["runs"][0]["id"]
