import logging
import secrets
import time
from collections.abc import Callable

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from accounts.clients import client_of
from accounts.limits import LimitReached
from kernelindex import views
from kernelindex.costs import TimeAllowance, Work, asks_for, largest_body, work_of
from kernelindex.lib.db.lock_waits import is_lock_timeout
from kernelindex.lib.web.paging import BadParameter
from kernelindex.ops.logs import REQUEST_ID

Handler = Callable[[HttpRequest], HttpResponseBase]
# A filter that takes longer is slow. A costly request counts as this at least, so that a flood of them is limited too.
_SLOW_SECONDS = 0.2
# Some of these addresses are themselves the secret.
_SECRET_PATHS = ("/reports/", "/accounts/", "/unsubscribe/")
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
    path = next((f"{start}…" for start in _SECRET_PATHS if request.path.startswith(start)), request.path)
    fields = {"method": request.method, "path": path, "status": response.status_code, "ms": round(1000 * seconds, 1)}
    logger.info("%s %s", request.method, path, extra={"fields": fields})


class AssumeHttps(MiddlewareMixin):
    """With an https address and no proxy whose word we take, TLS must have ended before us."""

    def process_request(self, request: HttpRequest) -> None:
        if settings.SECURE_SSL_REDIRECT and not settings.PROXY_COUNT:
            request.META["wsgi.url_scheme"] = "https"


class RefuseNul(MiddlewareMixin):
    """PostgreSQL raises on a NUL even in a filter value, and the admin passes addresses straight to filters."""

    def process_request(self, request: HttpRequest) -> None:
        if "\0" in request.path:
            raise Http404
        if "%00" in request.META.get("QUERY_STRING", ""):
            name = next((name for name, values in request.GET.lists() if "\0" in "".join(values)), "a parameter")
            raise BadParameter(repr(name[:60]).strip("'"), "It is malformed: it holds a NUL character.")


class RefuseLargeBodies(MiddlewareMixin):
    """Django would first spool an upload of any size to disk."""

    def process_request(self, request: HttpRequest) -> HttpResponseBase | None:
        length = request.META.get("CONTENT_LENGTH") or "0"
        is_too_large = length.isdecimal() and int(length) > largest_body(request.path)
        return views.too_large(request) if is_too_large else None


def limit_costly_requests(get_response: Handler) -> Handler:
    """Only its time tells whether a filter is costly, so filters have an allowance of their own."""
    costly, filters = TimeAllowance("costly requests, such as downloads,"), TimeAllowance("slow filters")

    def middleware(request: HttpRequest) -> HttpResponseBase:
        query = request.META.get("QUERY_STRING", "")
        is_costly = work_of(request.method or "", request.path, query) is Work.COSTLY
        if not (is_costly or asks_for("filter", query)):
            return get_response(request)
        allowance, client, began = costly if is_costly else filters, client_of(request), time.perf_counter()
        try:
            allowance.check(client)
        except LimitReached as reached:
            return views.limit_reached(request, reached)
        response = get_response(request)
        seconds = time.perf_counter() - began
        if is_costly or seconds > _SLOW_SECONDS:
            allowance.add(client, max(seconds, _SLOW_SECONDS))
        return response

    return middleware


class AnswerLockTimeouts(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        return views.busy(request) if is_lock_timeout(error) else None
