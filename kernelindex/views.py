"""Health, and the answers to requests that went wrong."""

from datetime import timedelta

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import is_valid_path
from django.utils import timezone
from django.views.decorators.cache import never_cache

from accounts.limits import LimitReached
from accounts.middleware import limit_page
from kernelindex.lib.web.paging import BadParameter
from runs.api.problems import problem_response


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
    return render(request, "kernelindex/not_found.html", {"reason": reason}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, BadParameter):
        return _failure(request, 400, "invalid_parameter", str(exception))
    return _failure(
        request,
        400,
        "bad_request",
        "This request is malformed, or names a host that is not the site's address (KERNELINDEX_SITE_URL).",
    )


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
    return _failure(request, 413, "too_large", "The upload is larger than 50 MB, which is the limit. Split the file.")


def server_error(request: HttpRequest) -> HttpResponse:
    return _failure(request, 500, "server_error", "Something went wrong on our side. Try again in a moment.")


def _failure(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    if _is_api(request):
        return problem_response(request, status, code, detail)
    # A server error is shown without the request, so that nothing in it needs the database.
    context = {"detail": detail, "request_id": request.META.get("request_id")}
    return HttpResponse(
        render_to_string("kernelindex/failure.html", context, request if status == 403 else None), status=status
    )


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
