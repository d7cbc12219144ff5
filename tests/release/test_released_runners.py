"""Each released runner's own code, taken from git, works for today's site. Only the measuring is left out."""

import shutil
import subprocess
import sys
from importlib import import_module
from unittest.mock import patch

import pytest

from reruns.jobs.runners import invite_runner
from reruns.models import Rerun
from runs.catalog.verify import find_differences
from tests.release.pinned import RELEASES
from tests.support.needs import PROJECT, absent
from tests.support.reruns import administrator, device, dispatch, make_result, publish_measured, queue, queued

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
PACKAGE = "kernelindex_runner"


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def released(request, tmp_path):
    """Imports a module of the released package."""
    archive = ["git", "-C", PROJECT, "archive", "--output", tmp_path / "runner.zip", request.param.name, "runner"]
    if subprocess.run(archive, capture_output=True).returncode:
        absent("The project's git history is missing. Clone it in full.")
    shutil.unpack_archive(tmp_path / "runner.zip", tmp_path)
    with patch.dict(sys.modules), patch.object(sys, "path", [str(tmp_path / "runner"), *sys.path]):
        for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
            del sys.modules[name]
        assert import_module(PACKAGE).__file__.startswith(str(tmp_path))
        yield lambda name: import_module(f"{PACKAGE}.{name}")


def test_it_enrols_works_and_does_not_refute_a_kernel_that_is_too_short_for_its_timer(released, client, tmp_path):
    def post(site, route, body):
        headers = {"Authorization": f"Bearer {site.secret}"}
        reply = client.post(f"/api/v1/runner/{route}", body, "application/json", headers=headers)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def measure(request, **options):
        result = make_result(39_000, problem=request.problem.text, device=device())
        return result | {"problem": result["problem"] | {"fileName": request.problem.file_name}}

    commands, worker, folder = released("agent.commands"), released("agent.worker"), tmp_path / "state"
    commands.describe_device, worker.measure, worker.Client.post = lambda kind: device(), measure, post
    token = invite_runner(administrator(), "released")
    assert released("cli").main(["enroll", "http://localhost", token, "--state-dir", str(folder)]) == 0
    state = worker.State(folder)
    site = worker.Client("http://localhost", commands.read_json(state.enrolment)["secret"])

    alike = publish_measured(39_000)
    short = publish_measured(7_000, problem="class Model: 'short'", **queued())
    for run in (alike, short):
        queue(run)
    for _ in range(5):
        dispatch()
        worker.Worker(state, site, device()).take_turn()
    assert dict(Rerun.objects.values_list("original", "verdict")) == {alike.id: "confirmed", short.id: "differs"}
    assert list(find_differences()) == []
