"""One request to the WSGI application, in steps that each need a thread only briefly."""

import io
import sys
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from kernelindex.wsgi import application

# A longer reply is sent at its reader's pace.
_SHORT_REPLY_BYTES = 65_536
_BYTES_PER_STEP = 500_000


def environ_of(scope: dict[str, Any]) -> dict[str, Any]:
    """As yet without the body."""
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(scope["raw_path"].decode("latin-1"), "latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0],
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        # X_Forwarded_For would pass for a proxy's X-Forwarded-For.
        if b"_" in name:
            continue
        key = name.decode().upper().replace("-", "_")
        if key not in ("CONTENT_TYPE", "CONTENT_LENGTH"):
            key = f"HTTP_{key}"
        text = value.decode("latin-1")
        separator = ";" if key == "HTTP_COOKIE" else ","
        environ[key] = f"{environ[key]}{separator}{text}" if key in environ else text
    return environ


def _is_short(response: Any) -> bool:
    length = response.get("Content-Length") if response.streaming else len(response.content)
    return length is not None and int(length) <= _SHORT_REPLY_BYTES


class WsgiCall:
    def __init__(self, environ: dict[str, Any]) -> None:
        self._environ = environ
        self._parts: Iterator[bytes] = iter(())
        self._response: Any = None
        self.status = 500
        self.headers: Iterable[tuple[str, str]] = ()

    @property
    def is_finished(self) -> bool:
        return self._response is None

    def begin(self) -> bytes | None:
        """The whole of a short reply. A longer one is left to `read_more`."""
        self._response = application(self._environ, self._start_response)
        if self._environ["REQUEST_METHOD"] == "HEAD":
            content = b""
        elif _is_short(self._response):
            content = self._response.getvalue()
        else:
            self._parts = iter(self._response)
            return None
        self.finish()
        return content

    def read_more(self) -> bytes:
        content = b""
        for part in self._parts:
            content += part
            if self._response.streaming and len(content) >= _BYTES_PER_STEP:
                return content
        self.finish()
        return content

    def finish(self) -> None:
        response, self._response, self._parts = self._response, None, iter(())
        response.close()

    def _start_response(self, status: str, headers: list[tuple[str, str]], error: object = None) -> Any:
        self.status, self.headers = int(status[:3]), headers
