"""Requests to a site, by `reproduce` and by an enrolled runner."""

import hashlib
import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kernelindex_runner import site as site_module
from kernelindex_runner.agent.client import Client, Refused, SiteDown
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.reproduce.published import fetch_run
from kernelindex_runner.site import MAX_REPLY_BYTES, Site

ID = "019b7ca3-1c88-8abc-9def-0123456789ab"
DIGEST = "sha256:" + hashlib.sha256(b"text").hexdigest()


@pytest.fixture
def serve(monkeypatch):
    """Starts a server that gives these replies in turn, and then the last. `.seen` has each request's headers."""
    monkeypatch.setenv("no_proxy", "*")

    def start(*replies):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = replies[min(len(server.seen), len(replies) - 1)]
                server.seen.append(self.headers)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(body)

            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def log_message(self, *arguments):
                pass

        server = cleanup.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        cleanup.callback(server.shutdown)
        return server

    with ExitStack() as cleanup:
        yield start


@pytest.mark.parametrize("status", [302, 308])
def test_a_redirect_is_followed_only_without_the_key(serve, status):
    other = serve((200, {}, b'{"moved": true}'))
    first = serve((status, {"Location": other.url}, b""))
    with pytest.raises(RunnerError, match="A key is never sent on"):
        Site(first.url, "ki_secret").get("me")
    assert not other.seen
    assert Site(first.url).get("me") == {"moved": True}


def test_a_file_must_have_its_digest_and_fit_its_limit(serve):
    site = Site(serve((200, {}, b"text"), (200, {}, b"text"), (200, {}, b"other")).url)
    assert site.file("artifacts", DIGEST, 4) == b"text"
    with pytest.raises(RunnerError, match="over 3 bytes"):
        site.file("artifacts", DIGEST, 3)
    with pytest.raises(RunnerError, match="arrived with the digest"):
        site.file("artifacts", DIGEST, 100)
    with pytest.raises(RunnerError, match="is no digest"):
        site.file("artifacts", "../account", 100)


def problem(code, detail):
    return json.dumps({"code": code, "detail": detail}).encode()


@pytest.mark.parametrize(
    ("replies", "why"),
    [
        ([(200, {}, b"<html>")], "did not answer in JSON"),
        ([(200, {}, b"[" * 100_000)], "did not answer in JSON"),
        ([(200, {}, b"{}")], "'operation' is missing"),
        ([(200, {}, b" " * (MAX_REPLY_BYTES + 1))], "which is the limit"),
        ([(502, {}, b"Bad gateway")], "answered HTTP 502"),
        ([(503, {"Retry-After": "0"}, problem("busy", "Busy."))], "says: Busy"),
        ([(503, {"Retry-After": "0"}, b""), (409, {}, problem("x", "No\x1b[2J\nway\u202e"))], r"says: No \[2J way$"),
        ([(409, {}, problem("x", f"No{' ' * 2000}way"))], "says: No way$"),
        ([(409, {}, problem("x", "No way. " * 200))], r"No way\.…$"),
        ([(404, {}, problem("not_found", "No run has this id."))], "No run has this id"),
        ([(404, {}, problem("not_found", "No route.")), (200, {}, b"{}")], "must be upgraded"),
    ],
)
def test_a_reply_that_cannot_be_used_gives_one_plain_line(serve, replies, why):
    with pytest.raises(RunnerError, match=why) as raised:
        fetch_run(Site(serve(*replies).url), ID)
    assert str(raised.value).isprintable()


def test_a_reply_that_falls_behind_is_given_up(serve, monkeypatch):
    site, clock = Site(serve((200, {}, b"{}")).url), iter([0, 31])
    monkeypatch.setattr(site_module, "monotonic", lambda: next(clock))
    with pytest.raises(RunnerError, match="too slowly"):
        site.get("me")


@pytest.mark.parametrize(
    "reply",
    [
        (200, {}, b"<html>"),
        (403, {}, b"A proxy's page"),
        (403, {}, b'{"detail": "A proxy\'s JSON"}'),
        (429, {}, problem("throttled", "Too many.")),
        (503, {"Retry-After": "0"}, problem("busy", "Busy.")),
    ],
)
def test_a_runner_keeps_its_result_for_later_unless_the_site_itself_refuses_it(serve, reply):
    server = serve(reply)
    with pytest.raises(SiteDown):
        Client(server.url, "secret").post("results", {})
    assert len(server.seen) == 1


def test_a_runner_learns_why_it_was_refused_in_one_plain_line(serve):
    server = serve((403, {}, problem("runner_revoked", "Revoked:\x1b[2J\nfor good")))
    with pytest.raises(Refused, match=r"says: Revoked: \[2J for good$") as raised:
        Client(server.url, "secret").post("claim", {})
    assert raised.value.is_about_this_runner


def test_a_runner_takes_a_job_whose_files_are_large(serve):
    offer = {"files": {DIGEST: " " * MAX_REPLY_BYTES}}
    assert Client(serve((200, {}, json.dumps(offer).encode())).url, "secret").post("claim", {}) == offer


def test_a_runner_sends_its_secret_only_with_its_own_routes_and_follows_no_redirect(serve):
    other = serve((200, {}, b"text"))
    server = serve((200, {}, b"text"), (302, {"Location": other.url}, b""))
    client = Client(server.url, "secret")
    assert client.tensor(DIGEST) == b"text"
    with pytest.raises(RunnerError, match="leads to"):
        client.tensor(DIGEST)
    with pytest.raises(SiteDown, match="leads to"):
        client.post("claim", {})
    assert [headers["Authorization"] for headers in server.seen] == [None, None, "Bearer secret"]
    assert not other.seen
