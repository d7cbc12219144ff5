"""What every route that reads the catalog has in common."""

import hashlib
import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from kernelindex.lib.web.paging import BadParameter
from runs.api.rate_limit import READS

Parameters = type[serializers.Serializer[None]]
_GENERATED_AT = re.compile(rb'"generatedAt":"[^"]*"')


# These views have no docstrings, since drf-spectacular would show them as the description of every route.
class CatalogView(APIView):
    permission_classes = ()

    def perform_authentication(self, request: Request) -> None:
        """These routes are the same for everyone."""

    def check_throttles(self, request: Request) -> None:
        READS.spend(request)

    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return HttpResponse(status=204)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response = super().finalize_response(request, response, *args, **kwargs)
        if request.method not in ("GET", "HEAD") or response.status_code != 200:
            return response
        # ConditionalGetMiddleware would hash the time of the reply too, and its ETag would never match.
        content = _GENERATED_AT.sub(b"", response.content)
        response["ETag"] = etag = f'W/"{hashlib.blake2b(content, digest_size=16).hexdigest()}"'
        response["Cache-Control"] = "no-cache"
        return get_conditional_response(request, etag, response=response)


class Paging(serializers.Serializer[None]):
    cursor = serializers.CharField(required=False, max_length=2000, help_text="The nextCursor of the page before")
    limit = serializers.IntegerField(min_value=1, max_value=200, default=50)


def validated(parameters: Parameters, given: Any) -> dict[str, Any]:
    sent = parameters(data=given)
    if not sent.is_valid():
        raise _first_error(sent.errors, path=[])
    return dict(sent.validated_data)


def _first_error(errors: Any, path: list[str]) -> BadParameter:
    """DRF nests errors as the input is nested. The first is named by its fields and places, such as `runs.2`."""
    if isinstance(errors, str):
        return BadParameter(".".join(path)[:100] or "body", errors)
    if isinstance(errors, list):
        return _first_error(errors[0], path)
    key = next(iter(errors))
    return _first_error(errors[key], path if key == "non_field_errors" else [*path, str(key)])
