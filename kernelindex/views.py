"""Health, and the answers to requests that went wrong."""

import sys
from datetime import timedelta

from django.conf import settings
from django.contrib.admin.exceptions import DisallowedModelAdminLookup, DisallowedModelAdminToField
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core import exceptions
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import is_valid_path
from django.utils import timezone
from django.views.decorators.cache import never_cache

from accounts.limits import LimitReached
from accounts.middleware import limit_page
from kernelindex.costs import largest_body
from kernelindex.lib.db.lock_waits import is_lock_timeout
from kernelindex.lib.web.paging import BadParameter
from runs.api.problems import problem_response

_RETRY_SECONDS = 10
_BAD_REQUESTS: dict[type[Exception], str] = {
    exceptions.DisallowedHost: "This request names a host that is not the site's address (KERNELINDEX_SITE_URL).",
    exceptions.TooManyFilesSent: f"More than {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files are attached, "
    "which is the limit. Send them in several parts.",
    exceptions.TooManyFieldsSent: f"The form or address has more than {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} "
    "fields, which is the limit.",
    exceptions.RequestDataTooBig: "The form's text, without its files, is larger than "
    f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 10**6:.1f} MB, which is the limit.",
    exceptions.SuspiciousFileOperation: "A file's name cannot be used. Rename the file.",
    exceptions.DisallowedRedirect: "This request would lead on to an address that is too long, or no web address.",
    exceptions.SuspiciousMultipartForm: "The upload is not a well-formed multipart form.",
    MultiPartParserError: "The upload is not a well-formed multipart form.",
    DisallowedModelAdminLookup: "This list cannot be filtered by that field.",
    DisallowedModelAdminToField: "This list cannot be referred to by that field.",
    SessionInterrupted: "You were signed out while this request was being answered. Sign in again.",
}


@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("the database does not answer\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_api(request):
        return problem_response(request, 404, "not_found", "There is no such route. Routes have no trailing slash.")
    bare = request.path.rstrip("/")
    if bare != request.path and not is_valid_path(request.path) and is_valid_path(bare):
        return redirect(request.get_full_path().replace("/?", "?", 1).rstrip("/"), permanent=True)
    # Our views give a sentence; the resolver gives a dictionary.
    reason = next((argument for argument in exception.args if isinstance(argument, str)), "")
    return render(request, "kernelindex/not_found.jinja", {"reason": reason}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, BadParameter):
        return _failure(request, 400, "invalid_parameter", str(exception))
    if is_lock_timeout(exception):
        return busy(request)
    return _failure(request, 400, "bad_request", _BAD_REQUESTS.get(type(exception), "This request is malformed."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _failure(request, 403, "permission_denied", str(exception) or "Your account may not do this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _failure(
        request,
        403,
        "stale_form",
        "This form has expired, or cookies are blocked. Go back, reload it and send it again.",
    )


def too_many_requests(request: HttpRequest) -> HttpResponse:
    """For allauth's own limits, which all count by the minute."""
    return limit_page(request, LimitReached("Too many requests.", timezone.now() + timedelta(minutes=1)))


def too_large(request: HttpRequest) -> HttpResponse:
    limit = largest_body(request.path)
    # A large limit is a round number and room for the files' headers.
    size = f"{limit // 10**7 * 10} MB" if limit >= 10**7 else f"{limit // 1000:,} kB"
    return _failure(request, 413, "too_large", f"What was sent is larger than {size}, which is the limit here.")


def limit_reached(request: HttpRequest, reached: LimitReached) -> HttpResponse:
    return reached.mark(_failure(request, 429, "limit_reached", str(reached), heading="Please wait"))


def too_many_at_once(request: HttpRequest) -> HttpResponse:
    return _try_again(request, 429, "limit_reached", "You have too many requests open at once.")


def too_slow(request: HttpRequest) -> HttpResponse:
    return _try_again(request, 408, "too_slow", "The upload stalled or came too slowly, and nothing was saved.")


def no_room(request: HttpRequest) -> HttpResponse:
    return _try_again(request, 503, "no_room", "The site has no room for this upload, and nothing was saved.")


def busy(request: HttpRequest) -> HttpResponse:
    return _try_again(request, 503, "busy", "The site is storing a large change, and could not save yours.")


def server_error(request: HttpRequest) -> HttpResponse:
    # Middleware writes too, such as a session.
    if is_lock_timeout(sys.exception()):
        return busy(request)
    return _failure(request, 500, "server_error", "Something went wrong on our side. Try again in a moment.")


def _try_again(request: HttpRequest, status: int, code: str, cause: str) -> HttpResponse:
    advice = "Send it again" if _is_api(request) else "Reload this page to send it again"
    response = _failure(request, status, code, f"{cause} {advice} in {_RETRY_SECONDS} seconds.", heading="Please wait")
    response["Retry-After"] = _RETRY_SECONDS
    return response


def _failure(request: HttpRequest, status: int, code: str, detail: str, **context: object) -> HttpResponse:
    if _is_api(request):
        return problem_response(request, status, code, detail)
    # A server error is shown without the request, so that nothing in it needs the database.
    context |= {"detail": detail, "request_id": request.META.get("request_id")}
    shows_user = status in (403, 429, 503) and hasattr(request, "user")
    text = render_to_string("kernelindex/failure.jinja", context, request if shows_user else None)
    return HttpResponse(text, status=status)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
