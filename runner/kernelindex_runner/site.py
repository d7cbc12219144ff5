"""Requests to a site. Anyone may run one, so no reply is trusted."""

import json
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from time import monotonic, sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from kernelindex_runner import __version__
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.terminal import one_line
from kernelindex_runner.wire import Json, digest_of

MAX_REPLY_BYTES = 2 * 2**20
SILENCE_SECONDS = 30
# A reply must keep up this rate once it has had the time above, or a trickle could last for ever.
_SLOWEST_BYTES_PER_SECOND = 20_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")


class SiteError(RunnerError):
    """`code` and `status` are those of the site's problem document, if it sent one."""

    def __init__(self, message: str, code: str = "", status: int = 0) -> None:
        super().__init__(message)
        self.code, self.status = code, status


def is_unencrypted(site: str) -> bool:
    """Whether others on the network could read a request."""
    address = urlsplit(site)
    return address.scheme == "http" and address.hostname not in LOOPBACK


class _Redirects(HTTPRedirectHandler):
    def __init__(self, are_followed: bool) -> None:
        self._are_followed = are_followed

    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        # Python would read the body of a redirect, however long it is.
        fp.close()
        is_public = not req.has_header("Authorization")
        if self._are_followed and is_public and newurl.startswith(("https://", f"{req.type}://")):
            return super().redirect_request(req, fp, code, msg, headers, newurl)
        why = "" if is_public else " A key is never sent on."
        raise SiteError(f"{req.full_url} leads to {one_line(newurl)}.{why} If you trust that site, give its address.")

    # Python 3.10 does not know it.
    def http_error_308(self, req: Request, fp: Any, code: int, msg: str, headers: Any) -> Any:
        return self.http_error_307(req, fp, 307, msg, headers)


@dataclass(frozen=True)
class Site:
    url: str
    # Sent with every request, so reading is done without one.
    key: str = field(default="", repr=False)
    # A request with the key follows none in any case.
    follows_redirects: bool = True
    retries_while_busy: int = 3
    max_reply_bytes: int = MAX_REPLY_BYTES

    def get(self, route: str) -> Json:
        return self._ask(route)

    def post(self, route: str, body: Json) -> Json:
        return self._ask(route, json.dumps(body).encode(), "application/json")

    def upload(self, route: str, files: Sequence[tuple[str, bytes]], fields: Mapping[str, str]) -> Json:
        boundary = secrets.token_hex(16)
        parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
        parts += [(f'name="file"; filename="{name}"', content) for name, content in files]
        body = b"".join(
            f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + content + b"\r\n"
            for names, content in parts
        )
        return self._ask(route, body + f"--{boundary}--\r\n".encode(), f"multipart/form-data; boundary={boundary}")

    def file(self, folder: str, digest: str, max_bytes: int) -> bytes:
        if not re.fullmatch(r"sha256:[0-9a-f]{64}", digest):
            raise SiteError(f"{self.url} names a file by {one_line(digest, 80)!r}, which is no digest.")
        with self._open(f"/{folder}/{digest}") as reply:
            content = b"".join(self._chunks(reply, max_bytes))
        if (found := digest_of(content)) != digest:
            raise SiteError(f"The file {digest} arrived with the digest {found}. Nothing was run.")
        return content

    def _ask(self, route: str, body: bytes | None = None, media_type: str = "") -> Json:
        with self._open(f"/api/v1/{route}", body, media_type) as reply:
            document = self._document(reply)
        if document is None:
            raise SiteError(f"{self.url} did not answer in JSON. Is it a KernelIndex site?")
        return document

    @contextmanager
    def _open(self, path: str, body: bytes | None = None, media_type: str = "") -> Iterator[HTTPResponse]:
        headers = {"User-Agent": f"kernelindex-runner/{__version__}"}
        if media_type:
            headers["Content-Type"] = media_type
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        try:
            with self._send(Request(self.url + path, body, headers), self.retries_while_busy) as reply:
                yield reply
        except (OSError, HTTPException, ValueError) as error:
            raise SiteError(f"{self.url} gave no usable answer: {one_line(getattr(error, 'reason', error))}") from None

    def _send(self, request: Request, retries: int) -> HTTPResponse:
        opener = build_opener(_Redirects(self.follows_redirects))
        try:
            reply: HTTPResponse = opener.open(request, timeout=SILENCE_SECONDS)
        except HTTPError as error:
            with error:
                # The site says so while it stores a large change, and has then done nothing.
                wait = error.headers.get("Retry-After", "") if error.code == 503 else ""
                if not (retries and wait.isdecimal()):
                    raise self._explain(error) from None
            sleep(min(int(wait), SILENCE_SECONDS))
            return self._send(request, retries - 1)
        return reply

    def _explain(self, error: HTTPError) -> SiteError:
        problem = self._document(error) or {}
        if "detail" in problem:
            message = f"{self.url} says: {one_line(problem['detail'], 1000)}"
            return SiteError(message, str(problem.get("code", "")), error.code)
        return SiteError(f"{one_line(error.url)} answered HTTP {error.code}.")

    def _document(self, reply: HTTPResponse | HTTPError) -> Json | None:
        try:
            document = json.loads(b"".join(self._chunks(reply, self.max_reply_bytes)))
        except (ValueError, RecursionError):
            return None
        return document if isinstance(document, dict) else None

    def _chunks(self, reply: Any, max_bytes: int) -> Iterator[bytes]:
        started, size = monotonic(), 0
        while chunk := reply.read1(2**16):
            size += len(chunk)
            if size > max_bytes:
                raise SiteError(f"{self.url} sent a reply of over {max_bytes:,} bytes, which is the limit.")
            if monotonic() - started > SILENCE_SECONDS + size / _SLOWEST_BYTES_PER_SECOND:
                raise SiteError(f"{self.url} is sending its reply too slowly.")
            yield chunk
