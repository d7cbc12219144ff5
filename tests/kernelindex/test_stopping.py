import os
import signal
from contextlib import contextmanager

import pytest

from tests.support.site import has_died, wait_for

pytestmark = pytest.mark.any_database


@pytest.fixture
def server(starter_site):
    server = starter_site.start("--offline", "--workers", "2")
    server.site = starter_site
    assert answers(server)
    # A new site has its exports to write.
    wait_for(lambda: server.descendants("serving.worker"), "the background worker")
    return server


def answers(server):
    """Every worker listens on the port, so it answers for as long as any of them is left."""
    try:
        return server.get("/healthz").status == 200
    except ConnectionError:
        return False


@contextmanager
def leaving_nothing_behind(server):
    processes = server.descendants("serving.")
    # Held open, the lock keeps the background worker from finishing its work and ending by itself.
    with server.site.database() as database:
        database.execute("UPDATE background_task SET error = ''")
        yield
        wait_for(lambda: all(map(has_died, processes)), "every process to end")
    assert not answers(server)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_every_process_quietly(server, signal_number):
    before = server.output
    with leaving_nothing_behind(server):
        # A terminal sends Ctrl-C to the whole process group.
        os.killpg(server.process.pid, signal_number)
        assert server.wait() == 0
    assert server.output == f"{before}Stopped.\n"


def test_no_worker_outlives_a_killed_serve(server):
    with leaving_nothing_behind(server):
        assert server.stop(signal.SIGKILL) == -signal.SIGKILL


def test_a_killed_web_server_ends_serve_and_its_workers(server):
    with leaving_nothing_behind(server):
        os.kill(server.descendants("serving.web")[0], signal.SIGKILL)
        assert server.wait() == 1
    assert "The web server was killed by signal 9" in server.output
