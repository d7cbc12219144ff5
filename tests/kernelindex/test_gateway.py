"""The gateway's limits, made small, against clients that are played in this process."""

import asyncio
import json
from threading import Event
from types import SimpleNamespace

import pytest
from django.http import HttpResponse

from kernelindex.ops.serving import gateway, lanes, transfers, wsgi_call
from kernelindex.ops.serving.lanes import Lane

LONG_PAGE = b"page" * 50_000


@pytest.fixture(autouse=True)
def echo(monkeypatch):
    """In place of the site, which would need a database."""

    def application(environ, start_response):
        start_response("200 OK", [("Stated", environ.get("CONTENT_LENGTH", ""))])
        return HttpResponse(environ["wsgi.input"].read() or LONG_PAGE)

    monkeypatch.setattr(wsgi_call, "application", application)
    monkeypatch.setattr(HttpResponse, "close", lambda response: None)


async def exchange(parts, *, client="192.0.2.1", path="/api/v1/submissions", is_reading=True):
    """Gives the head of the reply, and its body. A part is bytes, or seconds of silence."""
    parts, sent = list(parts), []

    async def receive():
        while parts and not isinstance(parts[0], bytes):
            await asyncio.sleep(parts.pop(0))
        if not parts:
            await asyncio.Event().wait()
        return {"type": "http.request", "body": parts.pop(0), "more_body": bool(parts)}

    async def send(message):
        if message.get("more_body") and not is_reading:
            await asyncio.Event().wait()
        sent.append(message)

    scope = {"method": "POST", "raw_path": path.encode(), "query_string": b"", "http_version": "1.1", "scheme": "http"}
    scope |= {"server": ("127.0.0.1", 1), "client": (client, 2), "headers": [(b"transfer-encoding", b"chunked")]}
    await gateway.application(scope, receive, send)
    return sent[0], b"".join(message["body"] for message in sent[1:])


def together(*exchanges):
    async def run():
        return await asyncio.gather(*exchanges)

    return asyncio.run(run())


@pytest.mark.parametrize("parts", [[b"x", 3600], [b"x", 0.01] * 1000 + [b"x"]], ids=["silent", "trickling"])
def test_a_slow_upload_is_refused(monkeypatch, parts):
    monkeypatch.setattr(transfers, "SILENT_SECONDS", 0.05)
    [(head, body)] = together(exchange(parts))
    assert (head["status"], json.loads(body)["code"]) == (408, "too_slow")
    assert {(b"Connection", b"close"), (b"Retry-After", b"10")} <= set(head["headers"])


def test_a_reader_that_takes_nothing_is_given_up(monkeypatch):
    monkeypatch.setattr(transfers, "SILENT_SECONDS", 0.05)
    [(head, body)] = together(exchange([b"x" * 100_000], is_reading=False))
    assert (head["status"], body) == (200, b"")


def test_when_room_runs_out_whoever_holds_most_loses_their_oldest_upload(monkeypatch):
    monkeypatch.setattr(transfers, "DISK_BYTES", 100)
    replies = together(
        exchange([b"a" * 20, 0.05, b""], client="192.0.2.2"),
        exchange([b"b" * 35, 3600]),
        exchange([b"c" * 35, 0.05, b""]),
        exchange([b"d" * 35]),
    )
    assert [head["status"] for head, _ in replies] == [200, 408, 200, 200]
    assert replies[0][1] == b"a" * 20


def test_a_client_with_too_many_open_requests_is_refused_and_another_is_not(monkeypatch):
    monkeypatch.setattr(gateway, "OPEN_REQUESTS_PER_CLIENT", 2)
    replies = together(*(exchange([0.01, b"x"], client=f"192.0.2.{number}") for number in (1, 1, 1, 2)))
    assert [head["status"] for head, _ in replies] == [200, 200, 429, 200]


def test_a_body_in_chunks_is_read_no_further_than_its_limit():
    [(head, _)] = together(exchange([b"x" * 15_000] * 9, path="/api/v1/compare"))
    assert head["headers"] == [(b"Stated", b"30000")]


def test_without_a_disk_a_long_page_is_still_sent_and_a_long_upload_is_refused(settings, tmp_path):
    settings.DATA_DIR = tmp_path / "gone"
    (_, page), (head, problem) = together(exchange([b""]), exchange([b"x" * 100_000]))
    assert page == LONG_PAGE
    assert (head["status"], json.loads(problem)["code"]) == (503, "no_room")


def test_one_client_never_has_every_thread():
    lane, other_was_served = Lane(threads=2), Event()
    waiting = [lane.run("one", lambda: other_was_served.wait(30)) for _ in range(5)]
    assert together(*waiting, lane.run("another", other_was_served.set))[:5] == [True] * 5


def test_the_time_in_the_queue_comes_off_the_wait_for_a_lock(monkeypatch):
    waits, clock = [], iter([0, 15, 15, 15, 0, 99, 99, 99])
    monkeypatch.setattr(lanes, "wait_for_locks", waits.append)
    monkeypatch.setattr(lanes, "time", SimpleNamespace(monotonic=clock.__next__))
    for _ in range(2):
        together(Lane(threads=1, lock_seconds=20).run("one", list))
    assert waits == [5, 0.25]
