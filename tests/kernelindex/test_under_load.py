"""Several web processes with their page caches, and what happens when processes die.

SOAK_SECONDS=300 makes the mixed load last five minutes.
"""

import json
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPException
from itertools import count
from threading import Event

import pytest

from tests.support.aiconfigurator import FakeAiconfigurator
from tests.support.liger import FakeLiger, sample_rows
from tests.support.services import Redis
from tests.support.site import has_died, wait_for
from tests.support.soak import WRITERS, Busy
from tests.support.visits import Visitor, api, staffed_site

SECONDS = float(os.environ.get("SOAK_SECONDS", 6))
READERS = 2
pytestmark = pytest.mark.xdist_group("under load")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """On PostgreSQL with Redis and Celery, and on SQLite with the worker inside `serve`."""
    folder = tmp_path_factory.mktemp("upstreams")
    liger, aiconfigurator = FakeLiger(folder / "liger", sample_rows([1024])), FakeAiconfigurator(folder / "tables")
    with ExitStack() as stack:
        env = {
            "KERNELINDEX_TICK_SECONDS": "0.5",
            "KERNELINDEX_LIGER_URL": liger.url,
            "KERNELINDEX_AICONFIGURATOR_URL": aiconfigurator.url,
            # All the load comes from one address.
            "KERNELINDEX_COSTLY_SECONDS_PER_MINUTE": "0",
        }
        if os.environ.get("DATABASE_URL"):
            env["REDIS_URL"] = stack.enter_context(Redis()).url
        server = stack.enter_context(staffed_site(env=env, offline=False))
        server.liger, server.aiconfigurator, server.has_celery = liger, aiconfigurator, "REDIS_URL" in env
        yield server


def test_a_cached_page_never_outlives_a_change_or_reaches_the_wrong_user(server):
    slower = next(run for run in api(server, "runs?source=kernelbench&limit=200")["runs"] if run["rank"] == 2)
    leader = api(server, f"runs/{slower['id']}")["cohort"]["headRunId"]
    path, mod = f"/runs/{slower['id']}", Visitor(server, "mod")

    def seen():
        """Often enough to reach each process twice."""
        (text,) = {server.get(path).text for _ in range(12)}
        return text

    assert "Rank 2" in seen()
    assert ">mod</a>" in mod.open(path)[1]
    assert ">mod</a>" not in seen()
    attempts = count()

    def is_answered_by_the_cache():
        """It misses a change made behind the site's back, unless a first import empties it just then."""
        server.get(path)
        credit = f"Changed unseen {next(attempts)}"
        with server.site.database() as database:
            database.execute(f"UPDATE runs_source SET credit = '{credit}'")
        return any(credit not in server.get(path).text for _ in range(12))

    wait_for(is_answered_by_the_cache, "a cached page")

    mod.open(f"{path}/notes/new", kind="reproduced", body="A new note")
    assert "A new note" in seen()
    Visitor(server, "root").open("/admin/attestations/note/", action="hide", _selected_action=1, reason="Rude")
    assert "A new note" not in seen()
    mod.open("/admin/runs/run/", action="retracted", _selected_action=leader, reason="Wrong")
    assert "Rank 1" in seen()
    mod.open("/admin/runs/run/", action="retracted", _selected_action=slower["id"], reason="Wrong too")
    assert "Wrong too" in seen()


class Load:
    def __init__(self, server):
        self.server, self.time_is_up, self.stop = server, Event(), Event()
        # A user may write 20 notes a day.
        users = 50 + round(SECONDS)
        cast = json.loads(server.site.python(f"from tests.support.soak import print_cast; print_cast({users})"))
        self.runs, self.writers = cast["runs"], [kind(server, cast) for kind in WRITERS]
        self.steps, self.put_off, self.failures, self.kills = 0, 0, [], []

    def start(self, pool):
        readers = [pool.submit(self.keep_reading) for _ in range(READERS)]
        return readers + [pool.submit(self.keep_writing, writer) for writer in self.writers]

    def keep_reading(self):
        for number in count():
            self.attempt(self.read, number)
            if self.time_is_up.wait(0.01):
                return

    def keep_writing(self, writer):
        """Past the time, if it has had no success yet."""
        pause = max(writer.pause, SECONDS / writer.most_writes)
        for number in range(writer.most_writes):
            self.attempt(writer.write, number)
            if self.stop.wait(pause) or (self.time_is_up.is_set() and writer.acknowledged):
                return

    def attempt(self, step, number):
        began = time.monotonic()
        try:
            step(number)
        except Busy:
            self.put_off += 1
        except (OSError, HTTPException, AssertionError) as error:
            self.failures.append((began, time.monotonic(), type(step.__self__).__name__, repr(error)[:2000]))
        self.steps += 1

    def read(self, number):
        run = random.choice(self.runs)
        paths = [f"/runs/{run}", f"/api/v1/runs/{run}", "/search?q=norm+h100", "/records", "/", "/api/v1/records"]
        assert self.server.get(paths[number % len(paths)]).status == 200

    def has_every_writer_written(self):
        assert self.unexplained_failures() == [], self.kills
        return all(writer.acknowledged for writer in self.writers)

    def unexplained_failures(self):
        return [failure for failure in self.failures if not self.was_cut_off(failure)]

    def kill_a_web_process(self):
        _, *workers = self.server.descendants("serving.web")
        began, victim = time.monotonic(), random.choice(workers)
        os.kill(victim, signal.SIGKILL)
        wait_for(lambda: has_died(victim), "the web process to die")
        self.kills.append((began, time.monotonic()))

    def was_cut_off(self, failure):
        """A request that reached the dying process gets no answer. No other may fail."""
        began, ended, _, error = failure
        return "Assertion" not in error and any(began <= dead and kill <= ended for kill, dead in self.kills)


def test_mixed_load_loses_no_acknowledged_write_while_processes_are_killed(server):
    site, load = server.site, Load(server)

    def start_celery():
        return site.spawn("celery", "-A", "kernelindex", "worker", "--beat", "--concurrency", "2", "--without-mingle")

    celery = start_celery() if server.has_celery else None
    with ThreadPoolExecutor(READERS + len(WRITERS)) as pool:
        threads = load.start(pool)
        try:
            for _ in range(rounds := max(1, round(SECONDS / 30))):
                time.sleep(SECONDS / rounds / 2)
                load.kill_a_web_process()
                if celery:
                    os.killpg(celery.process.pid, signal.SIGKILL)
                    celery = start_celery()
                else:
                    os.kill(wait_for(lambda: server.descendants("serving.worker"), "a worker")[0], signal.SIGKILL)
                time.sleep(SECONDS / rounds / 2)
            load.time_is_up.set()
            wait_for(load.has_every_writer_written, "a write of every kind")
        finally:
            load.time_is_up.set()
            load.stop.set()
    for thread in threads:
        thread.result()

    print(f"{load.steps} steps, of which {load.put_off} were told to try again and {len(load.failures)} failed")
    print(f"{len(load.kills)} kills of each")
    assert load.unexplained_failures() == [], load.kills
    for writer in load.writers:
        name = type(writer).__name__
        print(f"{name}: {len(writer.acknowledged)} acknowledged")
        # Some are only promised, and carried out in the background.
        wait_for(lambda writer=writer: not writer.lost(), f"all that was acknowledged to {name}")
    verified = site.run("verify_catalog")
    assert verified.returncode == 0, verified.stdout
