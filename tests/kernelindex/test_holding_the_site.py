"""One real web process, and visitors who try to hold its threads or memory."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks.worst_requests import many_keys, scoring
from tests.support.site import STARTER, Site

pytestmark = pytest.mark.xdist_group("holding the site")

EXPORT = f"/exports/catalog-{'e' * 64}.jsonl.zst"
FILL = """
from django.test import Client
from django.utils import timezone
from accounts.api_keys import WRITE, create_key
export = PublicExport.objects.create(
    catalog_version=CatalogState.objects.get().version, sha256="e" * 64, size=8 * 2**20, next_at=timezone.now()
)
for number in range(8):
    export.parts.create(content=bytes([number]) * 2**20)
user, client = User.objects.create(username="writer"), Client()
client.force_login(user)
print(Run.objects.first().id, create_key(user, "key", [WRITE]), client.cookies["sessionid"].value)
"""


@pytest.fixture(scope="module")
def server():
    with Site(database=STARTER) as site:
        run, key, session = site.python(FILL).split()
        with site.serving("--offline") as server:
            server.site, server.run, server.key, server.session = site, run, key, session
            yield server


def post(server, address, body, headers):
    with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
        connection.request("POST", address, body, headers)
        reply = connection.getresponse()
        return reply, reply.read()


def score(server, **files):
    request = scoring(**files)
    return post(server, request.address, request.body, request.headers)[0].status


def begin(server, stack, text):
    connection = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port)))
    connection.sendall(text.encode())
    return connection


def is_unanswered(connection):
    try:
        connection.recv(1, socket.MSG_DONTWAIT | socket.MSG_PEEK)
    except BlockingIOError:
        return True
    return False


def pages_answer(server):
    signed_in, with_key = {"Cookie": f"sessionid={server.session}"}, {"Authorization": f"Bearer {server.key}"}
    replies = [server.get(path) for path in ("/healthz", f"/runs/{server.run}", "/search?q=relu", "/runs?format=csv")]
    replies += [server.get("/account", signed_in), server.get("/api/v1/me", with_key)]
    return {reply.status for reply in replies} == {200}


@pytest.mark.any_database
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux")
def test_the_largest_scorings_at_once_take_under_300_mb(server):
    """It comes first, since the floods of connections below leave 30 MB behind that is no request's cost."""
    evaluation = many_keys()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: score(server, evaluation=evaluation), range(3))) == [400] * 3
    worker = server.descendants("serving.web")[-1]
    kibibytes = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[1])
    assert kibibytes * 1024 < 300e6


@pytest.mark.any_database
def test_pages_and_an_honest_upload_are_answered_while_200_uploads_stall(server):
    head = "POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=part\r\n"
    beginnings = [
        f"{head}Content-Length: 9000000\r\n\r\n--part",
        f"{head}Transfer-Encoding: chunked\r\n\r\n2\r\n--\r\n",
    ]
    with ExitStack() as stack:
        stalled = [begin(server, stack, text) for text in [*beginnings, head, ""] * 100]
        assert pages_answer(server)
        assert score(server) == 200
        assert all(map(is_unanswered, stalled))
    assert "Traceback" not in server.output


@pytest.mark.any_database
def test_pages_and_a_whole_download_are_answered_while_others_read_nothing_of_theirs(server):
    with ExitStack() as stack:
        for _ in range(30):
            reader = begin(server, stack, f"GET {EXPORT} HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert reader.recv(12) == b"HTTP/1.1 200"
        assert pages_answer(server)
        assert server.get(EXPORT).body == b"".join(bytes([number]) * 2**20 for number in range(8))


@pytest.mark.any_database
def test_an_upload_in_chunks_is_read_whole(server):
    request = scoring()
    assert post(server, "/score", iter([request.body[:99], request.body[99:]]), request.headers)[0].status == 200


@pytest.mark.any_database
def test_a_client_that_sends_too_much_before_it_reads_is_told_the_limit(server):
    reply, body = post(server, "/score", b"x" * 25_000_000, scoring().headers)
    assert (reply.status, b"larger than 20 MB" in body) == (413, True)


@pytest.mark.any_database
def test_a_cookie_that_is_not_ascii_signs_nobody_out(server):
    cookies = f"another_program=café; sessionid={server.session}".encode()
    assert b"writer" in server.get("/account", {"Cookie": cookies}).body


def test_while_a_writer_holds_the_lock_pages_are_answered_and_notes_wait_their_turn(server):
    def send_note(number):
        headers = {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
        body = json.dumps({"type": "reproduced", "body": f"Note {number}"})
        return post(server, f"/api/v1/runs/{server.run}/attestations", body, headers)

    with ThreadPoolExecutor(12) as pool, server.site.database() as writer:
        is_sqlite = not server.site.env["DATABASE_URL"]
        writer.execute(
            "BEGIN IMMEDIATE" if is_sqlite else "LOCK attestations_note, runs_catalogstate IN EXCLUSIVE MODE"
        )
        notes = [pool.submit(send_note, number) for number in range(12)]
        assert pages_answer(server)
        assert score(server) == 200
        assert server.get("/accounts/password/reset/").status == 200
        assert not any(note.done() for note in notes)
        writer.rollback()
        assert [note.result()[0].status for note in notes] == [201] * 12
    assert server.site.rows("SELECT count(*) FROM attestations_note") == [(12,)]
    assert "Traceback" not in server.output
