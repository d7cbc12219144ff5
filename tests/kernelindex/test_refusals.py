"""Each limit on a visitor's request refuses it with its own cause."""

import gzip
import shutil
import signal
import subprocess
import sys
from itertools import count
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import zstandard
from django.db import OperationalError

from benchmarks.worst_requests import scoring, upload
from kernelindex import middleware
from kernelindex.lib.files import scratch_folder
from sources.kit.reader import ReadError
from sources.readers.manifests import yaml_text
from sources.readers.manifests.uploads import check_limits
from tests.support.entries import publish_run
from tests.support.needs import PROJECT
from tests.support.site import wait_for
from tests.support.web import page, words

pytestmark = pytest.mark.any_database


def send(client, request):
    return client.generic("POST", request.address, request.body, request.headers["Content-Type"])


@pytest.mark.parametrize(
    ("attempt", "status", "cause"),
    [
        (lambda client: send(client, upload("/score", {str(n): b"x" for n in range(1101)})), 400, "than 1,100 files"),
        (lambda client: client.get("/search?" + "q=1&" * 1001), 400, "more than 1,000 fields"),
        (lambda client: send(client, upload("/score", {}, level="1" * 2_700_000)), 400, "larger than 2.6 MB"),
        (lambda client: client.generic("POST", "/score", "x", "multipart/form-data"), 400, "not a well-formed"),
        (lambda client: client.get("/", HTTP_HOST="other.example.org"), 400, "names a host"),
        (lambda client: client.post("/accounts/login/", {"login": "x" * 500_000}), 413, "larger than 500 kB"),
    ],
)
def test_a_bad_request_is_told_its_own_cause(db, client, attempt, status, cause):
    assert cause in words(attempt(client), status)


def test_a_question_to_the_api_is_short(db, client):
    reply = client.post("/api/v1/compare", {"runs": [[]] * 7000}, content_type="application/json")
    assert (reply.status_code, reply.json()["code"]) == (413, "too_large")


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress], ids=["gzip", "zstd"])
@pytest.mark.parametrize("field", ["evaluation", "timings"])
@pytest.mark.parametrize(("unit", "times", "cause"), [(b"x", 10**7 + 1, "10 MB"), (b"[", 200_001, "200,000 values")])
def test_scoring_refuses_a_file_that_is_too_large_unpacked(db, client, pack, field, unit, times, cause):
    shown = words(send(client, scoring(**{field: pack(unit * times)})), 400)
    assert f"{field}.json: " in shown
    assert cause in shown


@pytest.mark.parametrize(
    "address",
    [
        "/runs?format=csv&n=",
        "/runs?%66ormat=md&n=",
        "/compare?n=",
        "/sitemap-pages.xml?n=",
    ],
)
def test_costly_requests_are_limited_for_their_client_alone_and_pages_go_on(db, client, settings, address):
    settings.COSTLY_SECONDS_PER_MINUTE = 1
    replies = [client.get(f"{address}{number}") for number in range(7)]
    assert (replies[0].status_code, replies[-1].status_code) == (200, 429)
    assert 0 < int(replies[-1]["Retry-After"]) <= 60
    assert client.get("/runs").status_code == 200
    assert client.get(f"{address}0", REMOTE_ADDR="192.0.2.1").status_code == 200


@pytest.mark.parametrize("address", ["/runs?filter=a", "/api/v1/runs?filter=a"])
@pytest.mark.parametrize(("seconds_each", "last_status"), [(0.15, 200), (0.6, 429)])
def test_only_slow_filters_are_limited(db, client, settings, monkeypatch, address, seconds_each, last_status):
    settings.COSTLY_SECONDS_PER_MINUTE = 1
    monkeypatch.setattr(middleware, "time", SimpleNamespace(perf_counter=count(step=seconds_each).__next__))
    replies = [client.get(f"{address}{number}") for number in range(8)]
    assert (replies[0].status_code, replies[-1].status_code) == (200, last_status)
    assert client.get("/runs?format=csv").status_code == 200


def test_a_form_that_could_not_get_its_lock_says_how_to_send_it_again(db, client, monkeypatch):
    def wait_in_vain(limit, who):
        error = OperationalError("canceling statement due to lock timeout")
        error.sqlstate = "55P03"
        raise error

    monkeypatch.setattr("accounts.limits.Limit.spend", wait_in_vain)
    reply = client.post("/accounts/login/", {"login": "someone", "password": "secret"})
    assert "could not save yours. Reload this page" in words(reply, 503)
    assert reply["Retry-After"] == "10"


def test_long_kernels_of_repeated_lines_are_compared_exactly(db, client):
    lines = [f"x += {number % 100}" for number in range(1500)]
    texts = {"old": lines, "new": [*lines[:700], "x = 0", *lines[701:]]}
    runs = [publish_run(name=name, code="\n".join(text).encode()) for name, text in texts.items()]
    shown = page(client.get("/compare", {"run": [run.id for run in runs]}))
    changes = [line.text for line in shown.select(".diff .place, .diff .removed, .diff .added")]
    assert changes == ["@@ -698,7 +698,7 @@", "-x += 0", "+x = 0"]


def test_sitemaps_lie_at_the_root_and_answer_at_their_former_addresses_too(db, client):
    publish_run()
    parts = [node.text for node in ElementTree.fromstring(client.get("/sitemap.xml").content).findall(".//{*}loc")]
    assert parts == ["http://testserver/sitemap-pages.xml", "http://testserver/sitemap-runs-0.xml"]
    for part in parts:
        assert client.get(part.replace("sitemap-", "sitemaps/")).content == client.get(part).content


@pytest.mark.parametrize("line", ["- a: 1\n", "- - 1\n", "- [1]\n"])
def test_yaml_with_too_many_values_is_refused_unparsed(tmp_path, monkeypatch, line):
    monkeypatch.delattr(yaml_text, "_JsonComposer")
    path = tmp_path / "many.yaml"
    path.write_text(line * 250_001)
    with pytest.raises(ReadError, match=r"many\.yaml: the upload has more than 500,000 values in YAML"):
        check_limits([path])
    path.write_text(line * 2_000_001)
    with pytest.raises(ReadError, match=r"many\.yaml: the file has more than 4,000,000 values"):
        next(yaml_text.yaml_documents(path))


KILLED_WHILE_WRITING = """
import os, pathlib, sys
from kernelindex.lib.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half a backup")
    os.killpg(0, 9)
"""


def test_a_killed_command_leaves_no_draft(tmp_path):
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, tmp_path / "backup"]
    assert subprocess.run(command, cwd=PROJECT, start_new_session=True).returncode == -signal.SIGKILL
    wait_for(lambda: not list(tmp_path.iterdir()), "the draft to go")


def test_a_draft_from_before_a_power_cut_goes_and_one_in_use_stays(tmp_path):
    with scratch_folder(tmp_path) as in_use:
        abandoned = shutil.copytree(in_use, tmp_path / f"{in_use.name}-old")
        with scratch_folder(tmp_path), scratch_folder(in_use):
            assert (in_use.exists(), abandoned.exists()) == (True, False)
    assert not list(tmp_path.iterdir())
