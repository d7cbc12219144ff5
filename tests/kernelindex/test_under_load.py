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
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.liger import FakeLiger, row, sample_rows
from tests.support.services import Redis
from tests.support.site import has_died, wait_for
from tests.support.visits import Visitor, api, staffed_site

SECONDS = float(os.environ.get("SOAK_SECONDS", 12))
# A user may write 20 notes a day.
KEYS = """
from accounts.api_keys import WRITE, create_key
print(*(create_key(User.objects.create(username=f"writer{n}"), "key", [WRITE]) for n in range(400)))
"""
pytestmark = pytest.mark.xdist_group("under load")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """On PostgreSQL with Redis and Celery, and on SQLite with the worker inside `serve`."""
    upstream = FakeLiger(tmp_path_factory.mktemp("upstream") / "liger", sample_rows([1024]))
    with ExitStack() as stack:
        env = {"KERNELINDEX_TICK_SECONDS": "0.5", "KERNELINDEX_LIGER_URL": upstream.url}
        if os.environ.get("DATABASE_URL"):
            env["REDIS_URL"] = stack.enter_context(Redis()).url
        server = stack.enter_context(staffed_site(env=env, offline=False))
        server.upstream, server.has_celery = upstream, "REDIS_URL" in env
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
        self.server, self.stop = server, Event()
        self.runs = [run["id"] for run in api(server, "runs?limit=200")["runs"]]
        self.keys, self.root = server.site.python(KEYS).split(), Visitor(server, "root")
        self.requests, self.failures, self.kills = 0, [], []
        self.notes, self.warnings, self.sizes = [], [], []

    def repeat(self, step, pause):
        for number in count():
            if self.stop.wait(pause):
                return
            began = time.monotonic()
            try:
                step(number)
            except (OSError, HTTPException, AssertionError) as error:
                self.failures.append((began, time.monotonic(), step.__name__, repr(error)))
            self.requests += 1

    def read(self, number):
        run = random.choice(self.runs)
        paths = [f"/runs/{run}", f"/api/v1/runs/{run}", "/search?q=norm+h100", "/records", "/", "/api/v1/records"]
        assert self.server.get(paths[number % len(paths)]).status == 200

    def write(self, number):
        body = json.dumps({"type": "reproduced", "body": f"Note {number}"}).encode()
        headers = {"Authorization": f"Bearer {self.keys[number % len(self.keys)]}", "Content-Type": "application/json"}
        address = f"{self.server.url}/api/v1/runs/{random.choice(self.runs)}/attestations"
        with build_opener(ProxyHandler({})).open(Request(address, body, headers)) as reply:
            assert json.load(reply)["filed"]
        self.notes.append(f"Note {number}")

    def moderate(self, number):
        form = {"action": "warned", "_selected_action": random.choice(self.runs), "reason": f"Warning {number}"}
        assert "done for 1" in self.root.open("/admin/runs/run/", **form)[1]
        self.warnings.append(f"Warning {number}")

    def feed(self, number):
        self.sizes += range(2000 + 10 * number, 2010 + 10 * number)
        self.server.upstream.commit([*sample_rows([1024]), *(row(x=size) for size in self.sizes)])
        self.make_import_due()

    def make_import_due(self):
        with self.server.site.database() as database:
            database.execute("UPDATE sources_upstream SET queued_at = NULL WHERE slug = 'liger'")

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
    steps = [(load.read, 0.01), (load.read, 0.01), (load.write, 0.05), (load.moderate, 0.5), (load.feed, 4)]
    with ThreadPoolExecutor(len(steps)) as pool:
        threads = [pool.submit(load.repeat, *step) for step in steps]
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
        finally:
            load.stop.set()
    for thread in threads:
        thread.result()

    def has_caught_up():
        load.make_import_due()
        # The starter catalog's runs are not in this upstream.
        current = "source_id = 'liger' AND NOT is_vanished AND superseded_by IS NULL"
        return site.rows(f"SELECT count(*) FROM runs_run WHERE {current}")[0][0] == 2 + len(load.sizes)

    wait_for(has_caught_up, "the last import")
    print(
        f"{load.requests} requests, {len(load.notes)} notes, {len(load.warnings)} moderations, {len(load.sizes)} runs"
    )
    print(f"{len(load.kills)} kills of each; {sum(map(load.was_cut_off, load.failures))} requests died with a process")
    assert [failure for failure in load.failures if not load.was_cut_off(failure)] == [], load.kills
    assert load.notes
    assert set(load.notes) <= {body for (body,) in site.rows("SELECT body FROM attestations_note")}
    assert load.warnings
    assert set(load.warnings) <= {reason for (reason,) in site.rows("SELECT reason FROM runs_runevent")}
    assert site.run("verify_catalog").returncode == 0
