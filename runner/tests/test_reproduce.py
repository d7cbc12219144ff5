"""The parts of `reproduce` that need neither a real site nor PyTorch."""

import hashlib
import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.reproduce import site as site_module
from kernelindex_runner.reproduce.addresses import RunAddress, run_address
from kernelindex_runner.reproduce.answers import am_i_faster
from kernelindex_runner.reproduce.published import fetch_run
from kernelindex_runner.reproduce.site import MAX_REPLY_BYTES, Site

ID = "019b7ca3-1c88-8abc-9def-0123456789ab"
DIGEST = "sha256:" + hashlib.sha256(b"text").hexdigest()
SITE = "https://kernels.example.org"


@pytest.mark.parametrize(
    ("pasted", "site", "reference"),
    [
        (f"{SITE}/runs/{ID}", SITE, ID),
        (f" <{SITE}/runs/{ID.upper()}/?utm=runs/1#note-4>.\n", SITE, ID),
        (f"{SITE}/runs/{DIGEST}", SITE, DIGEST),
        (f"{SITE}/runs/{DIGEST.replace(':', '%3A')}/manifest.json", SITE, DIGEST),
        (f"{SITE}/runs/0123456789ab…", SITE, "0123456789ab"),
        (f"{SITE}/api/v1/runs/{ID}/reproduction", SITE, ID),
        (f"{SITE}/team/runs/index/api/v1/runs/{ID}", f"{SITE}/team/runs/index", ID),
        (f"HTTPS://Kernels.Example.org:443//runs/{ID}", SITE, ID),
        (f"kernels.example.org/runs/{ID}", SITE, ID),
        (f"localhost:8000/runs/{ID}", "http://localhost:8000", ID),
        (f"http://[::1]:8000/runs/{ID}", "http://[::1]:8000", ID),
        (ID, "https://home.example.org", ID),
    ],
)
def test_any_address_of_a_run_names_it(pasted, site, reference):
    assert run_address(pasted, "https://home.example.org/api/v1/") == RunAddress(site, reference)


@pytest.mark.parametrize(
    ("pasted", "why"),
    [
        (ID, "names no site"),
        (f"{SITE}/operations/softmax", "not the address of a run"),
        (f"{SITE}/runs/0123456789a", "not the address of a run"),
        (f"file:///runs/{ID}", "no web address"),
        (f"/runs/{ID}", "no web address"),
        (f"{SITE}:port/runs/{ID}", "no web address"),
        (f"https://ada:secret@kernels.example.org/runs/{ID}", "holds a user name"),
    ],
)
def test_what_names_no_run_is_refused(pasted, why):
    with pytest.raises(RunnerError, match=why):
        run_address(pasted)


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


def result(samples, status="passed"):
    return {"status": status, "samplesNs": list(samples), "device": {"name": "a GPU"}}


@pytest.mark.parametrize(
    ("mine", "answer"),
    [
        (range(495, 505), "Yes: your kernel is 2.00× faster"),
        (range(1995, 2005), "No: your kernel is 2.00× slower"),
        ([985] * 10, "Too close to call"),
        ([600] * 6 + [1100] * 4, "Too close to call"),
        ([500] * 7, "Too few samples"),
        ([0] * 10, "Yes: your kernel is faster"),
    ],
)
def test_a_kernel_is_faster_only_beyond_the_noise(mine, answer):
    assert am_i_faster(result(range(995, 1005)), result(mine)).startswith(answer)


def test_the_answer_says_when_the_two_did_not_take_turns():
    theirs, mine = result([1000] * 10), result([500] * 10)
    assert "drift" in am_i_faster(theirs, mine)
    assert "drift" not in am_i_faster(theirs, mine | {"referenceInterleaved": True})


@pytest.mark.parametrize("status", ["incorrect_numerical", "suspected_reward_hack", "incomplete_evidence"])
def test_no_time_is_compared_unless_both_passed(status):
    good, bad = result([1000] * 10), result([123] * 10, status)
    for answer in (am_i_faster(good, bad), am_i_faster(bad, good)):
        assert answer.startswith("No answer") and not any(map(str.isdigit, answer))
