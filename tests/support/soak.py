"""Each kind of writer that a site has, over HTTP. Each remembers what was acknowledged. All figures are invented."""

import hashlib
import json
import random
from itertools import product

import requests
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.test import Client

from accounts.api_keys import WRITE, create_key
from accounts.models import User
from runs.models import ComparisonGroup, Device, Run
from runs.vocabulary.primitives import PRIMITIVES
from sources.models import Upstream
from tests.support.liger import row, sample_rows
from tests.support.projects import trusted_project
from tests.support.reruns import FakeRunner, publish_measured
from tests.support.site import PATIENCE_SECONDS

_CSRF_TOKEN = "t" * 32


class Busy(Exception):
    """The site could not get a lock in time, and asks for the write again. It has promised nothing."""


def print_cast(users):
    """For `manage.py shell`: makes the users, keys and runner, and prints them with what there is to write about."""
    settings.ALLOWED_HOSTS += ["testserver"]
    Upstream.objects.filter(slug="aiconfigurator").update(settings={"select": "all"})
    root, runner = Client(), FakeRunner()
    root.force_login(User.objects.get(username="root"))
    cast = {
        "runs": list(Run.objects.listed().values_list("id", flat=True)[:200]),
        "groups": list(ComparisonGroup.objects.filter(listed_count__gt=0).values_list("pk", flat=True)[:200]),
        "gpus": list(Device.objects.values_list("slug", flat=True)),
        "session": root.cookies["sessionid"].value,
        "keys": [create_key(User.objects.create(username=f"writer{n}"), "key", [WRITE]) for n in range(users)],
        "project_key": trusted_project()[1],
        "runner": {"secret": runner.secret, "key": runner.key.private_bytes_raw().hex(), "device": runner.device},
        "run_to_rerun": publish_measured().id,
    }
    print(json.dumps(cast, default=str))


class Writer:
    """`write` is called with 0, 1, 2 and so on. What `query` finds must then come to hold all of `acknowledged`."""

    pause = 1
    # Within the site's daily limits.
    most_writes = 5000
    query = ""

    def __init__(self, server, cast):
        self.server, self.cast, self.acknowledged = server, cast, []

    def lost(self):
        return set(self.acknowledged) - {value for (value,) in self.server.site.rows(self.query)}

    def send(self, method, path, **request):
        """On a new connection, so that only a process that dies meanwhile can cut it off."""
        with requests.Session() as session:
            session.trust_env = False
            reply = session.request(method, self.server.url + path, timeout=PATIENCE_SECONDS, **request)
        if reply.status_code == 503 and "Retry-After" in reply.headers:
            raise Busy
        return reply

    def post(self, route, key=None, **body):
        reply = self.send("POST", f"/api/v1/{route}", headers={"Authorization": key and f"Bearer {key}"}, **body)
        assert reply.ok, reply.text
        return reply.json()

    def post_as_root(self, path, **form):
        cookies = {"sessionid": self.cast["session"], "csrftoken": _CSRF_TOKEN}
        reply = self.send("POST", path, data=form | {"csrfmiddlewaretoken": _CSRF_TOKEN}, cookies=cookies)
        assert reply.ok, reply.text
        return reply.text

    def key(self, number):
        return self.cast["keys"][number % len(self.cast["keys"])]


class Notes(Writer):
    pause = 0.05
    query = "SELECT body FROM attestations_note"

    def write(self, number):
        note = {"type": "reproduced", "body": f"Note {number}"}
        assert self.post(f"runs/{random.choice(self.cast['runs'])}/attestations", self.key(number), json=note)["filed"]
        self.acknowledged.append(note["body"])


class Moderations(Writer):
    pause = 0.5
    query = "SELECT reason FROM runs_runevent"

    def write(self, number):
        form = {"action": "warned", "_selected_action": random.choice(self.cast["runs"]), "reason": f"Warning {number}"}
        assert "done for 1" in self.post_as_root("/admin/runs/run/", **form)
        self.acknowledged.append(form["reason"])


class Submitter(Writer):
    pause = 2
    query = "SELECT latency_ns FROM runs_run WHERE owner <> ''"

    def submit(self, key, nanoseconds, **answers):
        result = {"name": "invented/manual_time", "run_type": "iteration", "iterations": 1000, "time_unit": "ns"}
        times = {"real_time": nanoseconds, "cpu_time": 5}
        file = json.dumps({"context": {"date": "2026-03-05T12:00:00+00:00"}, "benchmarks": [result | times]})
        answers |= {"machine": "desk", "gpu": "NVIDIA H100 PCIe", "licence": "MIT"}
        draft = self.post("submissions", key, data=answers, files={"file": ("results.json", file)})
        return self.post(f"submissions/{draft['id']}/send", key, json={"revision": draft["revision"]})


class ProjectCommits(Submitter):
    most_writes = 900

    def write(self, number):
        nanoseconds, commit = 100_000 + number, hashlib.sha1(str(number).encode()).hexdigest()
        sent = self.submit(self.cast["project_key"], nanoseconds, commit=commit, branch="main")
        assert sent["state"] in ("approved", "published"), sent
        self.acknowledged.append(nanoseconds)


class ApprovedSubmissions(Submitter):
    def write(self, number):
        nanoseconds = 200_000 + number
        form = {"action": "approve", "_selected_action": self.submit(self.key(number), nanoseconds)["id"]}
        assert "done for 1" in self.post_as_root("/admin/sources/submission/", **form, reason="It looks right")
        self.acknowledged.append(nanoseconds)


class Follows(Writer):
    most_writes = 45
    query = "SELECT slug || ' ' || gpu FROM attestations_follow"

    def write(self, number):
        primitive, gpu = list(product(PRIMITIVES, self.cast["gpus"]))[number]
        assert "You now follow" in self.post_as_root(f"/follow/primitive/{primitive}", gpu=gpu)
        self.acknowledged.append(f"{primitive} {gpu}")


class Citations(Writer):
    most_writes = 45
    query = "SELECT id FROM runs_citedtable"

    def write(self, number):
        table = {"kind": "ranking", "subject": self.cast["groups"][number]}
        self.acknowledged.append(self.post("cited", json=table)["id"])


class _EnrolledRunner(FakeRunner):
    def __init__(self, secret, key, device):
        self.secret, self.key, self.device = secret, Ed25519PrivateKey.from_private_bytes(bytes.fromhex(key)), device


class SignedResults(Writer):
    query = "SELECT signature FROM reruns_rerun"

    def write(self, number):
        runner = _EnrolledRunner(**self.cast["runner"])
        if job := self.post("runner/claim", runner.secret, json={"device": runner.device})["job"]:
            signed = runner.sign(job)
            assert self.post("runner/results", runner.secret, json=signed)["verdict"] == "confirmed"
            self.acknowledged.append(signed["signature"])
        else:
            form = {"action": "approve_problem", "_selected_action": self.cast["run_to_rerun"], "reason": "Read it"}
            self.post_as_root("/admin/runs/run/", **form)


class Importer(Writer):
    """Commits ten new rows upstream, and makes the import due. Each row has a time of its own."""

    pause = 4
    source = ""

    def write(self, number):
        microseconds = [*self.acknowledged, *range(2000 + 10 * number, 2010 + 10 * number)]
        self.commit(microseconds)
        with self.server.site.database() as database:
            database.execute(f"UPDATE sources_upstream SET queued_at = NULL WHERE slug = '{self.source}'")
        self.acknowledged = microseconds

    @property
    def query(self):
        current = "NOT is_vanished AND superseded_by IS NULL"
        return f"SELECT latency_ns / 1000 FROM runs_run WHERE source_id = '{self.source}' AND {current}"


class LigerImports(Importer):
    source = "liger"

    def commit(self, microseconds):
        self.server.liger.commit([*sample_rows([1024]), *(row("liger", time / 1000, time) for time in microseconds)])


class StreamedImports(Importer):
    source = "aiconfigurator"

    def commit(self, microseconds):
        self.server.aiconfigurator.publish([{"m": time, "latency": time / 1000} for time in microseconds])


class Snapshots(Writer):
    """A request is met by a snapshot that has all the runs of that moment."""

    pause = 2
    most_writes = 60

    def write(self, number):
        [(runs,)] = self.server.site.rows("SELECT count(*) FROM runs_run")
        if "Queued." in self.post_as_root("/admin/sources/snapshot/", make="now"):
            self.acknowledged.append(runs)

    def lost(self):
        descriptions = self.server.site.rows("SELECT description_json FROM sources_snapshot")
        most = max((json.loads(text)["counts"]["runs"] for (text,) in descriptions), default=0)
        return {runs for runs in self.acknowledged if runs > most}


class Exports(Writer):
    """The site writes these unasked. Each that it offers must be whole."""

    pause = 2

    def write(self, number):
        reply = self.send("GET", f"/api/v1/exports/{('catalog.jsonl.zst', 'runs.parquet')[number % 2]}")
        if b"is ready yet" not in reply.content:
            digest = hashlib.sha256(reply.content).hexdigest()
            assert digest in reply.url, reply.status_code
            self.acknowledged.append(digest)

    def lost(self):
        """Newer ones replace them, so none has to stay. No attempt at one may have been given up."""
        return self.server.site.rows("SELECT kind FROM background_task WHERE queue = 'ranks' AND state = 'failed'")


WRITERS = [
    *(Notes, Moderations, ProjectCommits, ApprovedSubmissions, Follows, Citations, SignedResults),
    *(LigerImports, StreamedImports, Snapshots, Exports),
]
