import logging
import secrets
import time
from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import Http404, HttpRequest, HttpResponseBase

from kernelindex.lib.web.paging import BadParameter
from kernelindex.ops.logs import REQUEST_ID
from kernelindex.views import too_large

Handler = Callable[[HttpRequest], HttpResponseBase]
logger = logging.getLogger("kernelindex.requests")


def request_id(get_response: Handler) -> Handler:
    """Names each request, so that an error which someone reports can be found in the log."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        request.META["request_id"] = name = secrets.token_hex(16)
        began, before = time.perf_counter(), REQUEST_ID.set(name)
        try:
            response = get_response(request)
            response["X-Request-Id"] = name
            if logger.isEnabledFor(logging.INFO):
                _log(request, response, time.perf_counter() - began)
            return response
        finally:
            REQUEST_ID.reset(before)

    return middleware


def _log(request: HttpRequest, response: HttpResponseBase, seconds: float) -> None:
    # Some of these addresses are themselves the secret.
    path = next((f"{start}…" for start in ("/reports/", "/accounts/") if request.path.startswith(start)), request.path)
    fields = {"method": request.method, "path": path, "status": response.status_code, "ms": round(1000 * seconds, 1)}
    logger.info("%s %s", request.method, path, extra={"fields": fields})


def assume_https(get_response: Handler) -> Handler:
    """With an https address and no proxy whose word we take, TLS must have ended before us."""
    if not settings.SECURE_SSL_REDIRECT or settings.PROXY_COUNT:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        request.META["wsgi.url_scheme"] = "https"
        return get_response(request)

    return middleware


def refuse_nul(get_response: Handler) -> Handler:
    """PostgreSQL raises on a NUL even in a filter value, and the admin passes addresses straight to filters."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path:
            raise Http404
        if "%00" in request.META.get("QUERY_STRING", ""):
            name = next((name for name, values in request.GET.lists() if "\0" in "".join(values)), "a parameter")
            raise BadParameter(repr(name[:60]).strip("'"), "It is malformed: it holds a NUL character.")
        return get_response(request)

    return middleware


def refuse_large_bodies(get_response: Handler) -> Handler:
    """Django would first spool an upload of any size to disk."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if length.isdecimal() and int(length) > settings.MAX_REQUEST_BYTES:
            return too_large(request)
        return get_response(request)

    return middleware
