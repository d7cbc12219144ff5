"""Errors as RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from rest_framework import exceptions
from typing_extensions import TypedDict

from accounts.limits import LimitReached
from kernelindex.lib.web.paging import BadParameter
from runs.api.base import CatalogView


class Problem(TypedDict):
    """An error, as RFC 9457 has it."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    requestId: str


def problem_response(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    problem: Problem = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
        "requestId": request.META.get("request_id", ""),
    }
    return JsonResponse(problem, status=status, content_type="application/problem+json")


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    request = context["request"]
    if isinstance(error, Http404):
        return problem_response(request, 404, "not_found", str(error))
    if isinstance(error, BadParameter):
        return problem_response(request, 400, "invalid_parameter", str(error))
    if isinstance(error, PermissionDenied):
        return problem_response(request, 403, "permission_denied", str(error))
    if isinstance(error, LimitReached):
        return error.mark(problem_response(request, 429, "limit_reached", str(error)))
    if isinstance(error, RequestDataTooBig):
        return problem_response(request, 413, "too_large", "The request's body is too large.")
    if isinstance(error, exceptions.ValidationError):
        is_read = isinstance(context["view"], CatalogView)
        status, code = (400, "invalid_parameter") if is_read else (422, "invalid_body")
        return problem_response(request, status, code, _describe(error.detail))
    if isinstance(error, exceptions.APIException):
        response = problem_response(request, error.status_code, str(error.get_codes()), str(error.detail))
        if response.status_code == 401:
            response["WWW-Authenticate"] = "Bearer"
        return response
    return None


def _describe(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_describe(cause)}" for name, cause in detail.items())
    return " ".join(map(_describe, detail)) if isinstance(detail, list) else str(detail)[:300]
