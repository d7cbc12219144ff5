"""Faults of the broker and the workers. After each, the catalog must be that of one clean import."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from tests.support.cast import PASSWORD
from tests.support.hub import Hub, write_dataset
from tests.support.liger import RETIMED, FakeLiger, row, sample_rows
from tests.support.services import MailServer, Redis
from tests.support.site import MIGRATED, Site, wait_for
from tests.support.visits import Visitor, api

QUICK = {"KERNELINDEX_TICK_SECONDS": "0.5"}
ROWS = sample_rows(range(1024, 1024 + 150))
CATALOG = "SELECT digest, rank, position, superseded_by, history_json FROM runs_run WHERE source_id = 'liger'"


@pytest.fixture(scope="module")
def clean_catalog(tmp_path_factory):
    with Site({"DATABASE_URL": None}, database=MIGRATED) as site:
        upstream = FakeLiger(tmp_path_factory.mktemp("clean"), ROWS)
        assert site.run("import_source", "liger", "--from", upstream.url).returncode == 0
        return sorted(site.rows(CATALOG))


@pytest.fixture
def upstream(tmp_path):
    return FakeLiger(tmp_path / "liger", ROWS)


@pytest.fixture
def redis():
    with Redis() as redis:
        yield redis


@pytest.fixture
def site(redis, upstream):
    env = QUICK | {"REDIS_URL": redis.url, "KERNELINDEX_LIGER_URL": upstream.url}
    with Site(env, database=MIGRATED) as site:
        with site.database() as database:
            database.execute("UPDATE sources_upstream SET is_on = false WHERE slug <> 'liger'")
        yield site


def celery(site, *arguments, env=None):
    return site.spawn("celery", "-A", "kernelindex", *arguments, env=env)


def worker(site, *arguments, env=None):
    return celery(site, "worker", "--concurrency", "3", "--without-mingle", "--without-gossip", *arguments, env=env)


def imports(site, source="liger"):
    return site.rows(f"SELECT state, attempts, published FROM sources_import WHERE source = '{source}' ORDER BY id")


@contextmanager
def import_stopped_halfway(site):
    """Gives a function that waits until an import has written its workloads and is about to write its runs."""
    with site.database() as connection:
        connection.execute("LOCK TABLE runs_run IN SHARE MODE")
        # pg_locks covers other tests' databases too, and other work than an import may wait for this table.
        waiting = """
            SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))
            AND relation = 'runs_workload'::regclass AND mode = 'RowExclusiveLock'
        """
        yield lambda: wait_for(lambda: connection.execute(waiting).fetchall(), "the import to reach its runs")


def assert_ends_clean(site, clean_catalog, attempts):
    wait_for(lambda: [state for state, _, _ in imports(site)] == ["succeeded"], "the import to succeed")
    assert imports(site) == [("succeeded", attempts, len(ROWS))]
    assert sorted(site.rows(CATALOG)) == clean_catalog
    verified = site.run("verify_catalog")
    assert verified.returncode == 0, verified.stdout


@pytest.mark.postgresql
def test_a_worker_killed_in_the_middle_of_an_import(site, clean_catalog):
    with import_stopped_halfway(site) as halfway:
        celery(site, "beat")
        doomed = worker(site)
        halfway()
        os.killpg(doomed.process.pid, signal.SIGKILL)
    assert not site.rows("SELECT 1 FROM runs_workload")
    worker(site)
    assert_ends_clean(site, clean_catalog, attempts=2)


@pytest.mark.postgresql
def test_two_beats_and_a_task_delivered_again_and_again(site, clean_catalog):
    sent = "SELECT sent_at FROM background_task WHERE kind = 'import'"
    with import_stopped_halfway(site) as halfway:
        celery(site, "beat")
        celery(site, "beat")
        running = worker(site, "--loglevel", "info")
        halfway()
        first = site.rows(sent)
        wait_for(lambda: site.rows(sent) != first, "the task to be sent again")
        # The first delivery is still blocked, so this is a second one.
        running.wait_for_output(r"Task perform\[\S+\] succeeded")
        by_hand = site.spawn("import_source", "liger", "--dry-run", "--json")
    assert_ends_clean(site, clean_catalog, attempts=1)
    assert by_hand.wait() == 0
    assert json.loads(by_hand.output)["unchanged"] == len(ROWS)


@pytest.mark.postgresql
def test_redis_restarts_and_loses_the_task(site, redis, clean_catalog):
    celery(site, "beat")
    worker(site, "--queues", "default")
    wait_for(lambda: site.rows("SELECT 1 FROM background_task WHERE sent_at IS NOT NULL"), "the task to be sent")
    redis.kill()
    redis.start()
    # Only the first worker hears the ticks, so it and beat must both have found Redis again.
    worker(site, "--queues", "imports")
    assert_ends_clean(site, clean_catalog, attempts=1)


@pytest.mark.postgresql
def test_with_redis_down_pages_serve_and_writes_wait(site, redis, clean_catalog):
    site.python(
        f"Upstream.objects.update(is_on=False); root = User.objects.create_superuser('root', '', {PASSWORD!r});"
        "EmailAddress.objects.create(user=root, email='root@example.org', verified=True)"
    )
    # An empty catalog would get the starter, which has runs of Liger's.
    assert site.run("import_source", "flashinfer", "--from", write_dataset(site.folder / "dataset")).returncode == 0
    with MailServer() as mail:
        env = {"KERNELINDEX_EMAIL_URL": mail.url}
        server = site.start("--offline", env=env)
        celery(site, "beat")
        worker(site, env=env)
        redis.kill()
        assert server.get("/operations").status == 200
        form = {"username": "ada", "email": "ada@example.org", "password1": PASSWORD, "password2": PASSWORD}
        assert Visitor(server).open("/accounts/signup/", **form)[0] == 200
        asked = Visitor(server, "root").open("/admin/sources/upstream/", action="import_now", _selected_action="liger")
        assert "is queued" in asked[1]
        assert (imports(site), mail.messages) == ([("waiting", 0, 0)], [])
        with import_stopped_halfway(site) as halfway:
            redis.start()
            halfway()
            assert wait_for(lambda: mail.messages, "mail to pass the import")[0]["To"] == "ada@example.org"
        assert_ends_clean(site, clean_catalog, attempts=1)


def follow_upstreams(site, upstream, start_workers):
    """Readers never see an error or a half-ranked group, while new commits arrive with no command given."""
    with Hub(write_dataset(site.folder / "dataset")) as hub:
        hub.fail(429)
        assert site.run("import_source", "liger").returncode == 0
        site.python(
            "Upstream.objects.exclude(slug='liger').update(is_on=False);"
            "from datetime import timedelta; Upstream.objects.update(interval=timedelta(seconds=1));"
            f"Upstream.objects.filter(slug='flashinfer').update(is_on=True, address={hub.url!r})"
        )
        server = site.start()
        start_workers()
        done = Event()

        def read():
            while not done.wait(0.1):
                ranks = {}
                for run in api(server, "runs?source=liger&limit=200")["runs"]:
                    ranks.setdefault(run["comparisonKey"], []).append(run["rank"])
                assert all(None not in group and len(set(group)) == len(group) for group in ranks.values())
                assert [server.get(path).status for path in ("/", "/sources/liger")] == [200, 200]

        with ThreadPoolExecutor() as pool:
            reader = pool.submit(read)
            try:
                upstream.commit(ROWS + [row("newcomer", 0.123, size, RETIMED) for size in range(1024, 1100)])
                newest = "runs?source=liger&limit=1"
                wait_for(lambda: api(server, newest)["runs"][0]["primary"]["value"] == 123_000, "the new commit")
            finally:
                done.set()
            reader.result()
        assert "<b>Rank 1</b>" in server.get(f"/runs/{api(server, newest)['runs'][0]['id']}").text
        wait_for(lambda: ("succeeded", 2, 3) in imports(site, "flashinfer"), "the retry after a 429")
    return server


@pytest.mark.postgresql
def test_workers_bring_new_commits_to_the_run_page(site, upstream):
    server = follow_upstreams(site, upstream, lambda: (celery(site, "beat"), worker(site)))
    assert not server.descendants("serving.worker")


@pytest.mark.database
def test_without_redis_serve_does_the_same_and_replaces_its_worker(upstream):
    with Site(QUICK | {"KERNELINDEX_LIGER_URL": upstream.url}, database=MIGRATED) as site:
        server = follow_upstreams(site, upstream, lambda: None)
        os.kill(wait_for(lambda: server.descendants("serving.worker"), "a worker")[0], signal.SIGKILL)
        server.wait_for_output("is started again")
        checks = len(imports(site))
        wait_for(lambda: len(imports(site)) > checks + 1, "the schedule to go on")
        with site.database() as database:
            database.execute("UPDATE sources_upstream SET is_on = false")
        wait_for(lambda: not server.descendants("serving.worker"), "the idle worker to end")
        checks = len(imports(site))
        # It holds the clock.
        os.kill(server.descendants("serving.web")[-1], signal.SIGKILL)
        with site.database() as database:
            database.execute("UPDATE sources_upstream SET is_on = true WHERE slug = 'liger'")
        wait_for(lambda: len(imports(site)) > checks + 1, "a new clock and a new worker")
        refused = site.run("celery", "-A", "kernelindex", "worker")
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert "needs REDIS_URL" in refused.stderr
