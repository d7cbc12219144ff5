"""Stands between granian and the WSGI application, so that no thread ever waits for a client.

Django's own ASGI handler would start a thread and a database connection for each request, without limit.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse

from accounts.clients import client_in
from kernelindex import views
from kernelindex.costs import Work, largest_body, work_of
from kernelindex.middleware import request_id
from kernelindex.ops.serving.connections import drop_clients_that_stop_reading
from kernelindex.ops.serving.lanes import LANES
from kernelindex.ops.serving.transfers import SILENT_SECONDS, Abandoned, Transfer
from kernelindex.ops.serving.wsgi_call import WsgiCall, environ_of

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

OPEN_REQUESTS_PER_CLIENT = 500
# granian keeps about six of these for each slow reader.
_CHUNK_BYTES = 8192
_PAUSE_OF_A_REFUSED_BODY_SECONDS = 1
_open_requests: Counter[str] = Counter()
logger = logging.getLogger(__name__)


async def application(scope: Message, receive: Receive, send: Send) -> None:
    drop_clients_that_stop_reading(int(scope["server"][1]))
    exchange = Exchange(environ_of(scope), receive, send)
    if _open_requests[exchange.client] >= OPEN_REQUESTS_PER_CLIENT:
        await exchange.refuse(views.too_many_at_once)
        return
    _open_requests[exchange.client] += 1
    try:
        await exchange.answer()
    finally:
        _open_requests[exchange.client] -= 1
        if not _open_requests[exchange.client]:
            del _open_requests[exchange.client]


def _fill(part: Transfer, call: WsgiCall) -> None:
    part.keep(call.read_more())


class Exchange:
    """One request and its reply."""

    def __init__(self, environ: dict[str, Any], receive: Receive, send: Send) -> None:
        self.environ, self.receive, self.send = environ, receive, send
        self.client = client_in(environ)
        self._has_more_body = "CONTENT_LENGTH" in environ or "HTTP_TRANSFER_ENCODING" in environ

    async def answer(self) -> None:
        environ, call = self.environ, WsgiCall(self.environ)
        lane = LANES[work_of(environ["REQUEST_METHOD"], environ["PATH_INFO"], environ["QUERY_STRING"])]
        with ExitStack() as until_answered:
            try:
                if self._has_more_body:
                    await self._receive_body(until_answered.enter_context(Transfer(self.client)))
            except Abandoned:
                await self.refuse(views.too_slow)
                return
            except OSError:
                logger.exception("Could not store a request's body")
                await self.refuse(views.no_room)
                return
            content = await lane.run(self.client, call.begin)
        if content is None:
            await self._send_long_reply(call)
            return
        await self._send_short_reply(call.status, call.headers, content)
        if self._has_more_body:
            await self._discard_body()

    async def refuse(self, view: Callable[[HttpRequest], HttpResponse]) -> None:
        """Without a thread, so the view may not use the database."""
        response: Any = request_id(view)(WSGIRequest(self.environ))
        response["Connection"] = "close"
        await self._send_short_reply(response.status_code, response.items(), response.content)

    async def _receive_body(self, body: Transfer) -> None:
        """Stops at one that is too large, which the application then refuses by its length."""
        limit = largest_body(self.environ["PATH_INFO"])
        stated = self.environ.get("CONTENT_LENGTH", "")
        if stated.isdecimal() and int(stated) > limit:
            return
        while self._has_more_body and body.file.tell() <= limit:
            message = await body.wait_for_client(self.receive)
            if message["type"] == "http.disconnect":
                raise Abandoned
            body.count_progress(body.file.write(message["body"]))
            body.take_room()
            self._has_more_body = message["more_body"]
        self.environ |= {"wsgi.input": body.file, "CONTENT_LENGTH": str(body.file.tell())}
        body.file.seek(0)

    async def _discard_body(self) -> None:
        """Many clients read a refusal only once they have sent everything, and would see a broken connection."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SILENT_SECONDS):
                while self._has_more_body:
                    message = await asyncio.wait_for(self.receive(), _PAUSE_OF_A_REFUSED_BODY_SECONDS)
                    self._has_more_body = message.get("more_body", False)

    async def _send_head(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        await self.send({"type": "http.response.start", "status": status, "headers": encoded})

    async def _send_short_reply(self, status: int, headers: Iterable[tuple[str, str]], content: bytes) -> None:
        await self._send_head(status, headers)
        await self.send({"type": "http.response.body", "body": content})

    async def _send_long_reply(self, call: WsgiCall) -> None:
        lane, departure = LANES[Work.READ], asyncio.create_task(self._wait_for_departure())
        await self._send_head(call.status, call.headers)
        try:
            with suppress(Abandoned):
                while not (call.is_finished or departure.done()):
                    with Transfer(self.client) as part:
                        await lane.run(self.client, partial(_fill, part, call))
                        await self._send_part(part)
                await self.send({"type": "http.response.body", "body": b""})
        finally:
            departure.cancel()
            if not call.is_finished:
                await lane.run(self.client, call.finish)

    async def _send_part(self, part: Transfer) -> None:
        part.take_room()
        part.restart_clock()
        part.file.seek(0)
        while chunk := part.file.read(_CHUNK_BYTES):
            await part.wait_for_client(self.send, {"type": "http.response.body", "body": chunk, "more_body": True})
            part.count_progress(len(chunk))

    async def _wait_for_departure(self) -> None:
        """Sending to a client that has gone raises nothing."""
        while (await self.receive())["type"] != "http.disconnect":
            pass
