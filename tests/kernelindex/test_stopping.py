import os
import signal

import pytest

from tests.support.site import wait_for

pytestmark = pytest.mark.any_database


@pytest.fixture
def server(starter_site):
    server = starter_site.start("--offline", "--workers", "2")
    assert answers(server)
    return server


def answers(server):
    """Every worker listens on the port, so it answers for as long as any of them is left."""
    try:
        return server.get("/healthz").status == 200
    except ConnectionError:
        return False


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_every_process_quietly(server, signal_number):
    before = server.output
    # A terminal sends Ctrl-C to the whole process group.
    os.killpg(server.process.pid, signal_number)
    assert server.wait() == 0
    assert server.output == f"{before}Stopped.\n"
    assert not answers(server)


def test_no_worker_outlives_a_killed_serve(server):
    assert server.stop(signal.SIGKILL) == -signal.SIGKILL
    wait_for(lambda: not answers(server), "the workers to stop")


def test_a_killed_web_server_ends_serve_and_its_workers(server):
    (web_server,) = server.children("serving.web")
    os.kill(web_server, signal.SIGKILL)
    assert server.wait() == 1
    assert "The web server was killed by signal 9" in server.output
    wait_for(lambda: not answers(server), "the workers to stop")
