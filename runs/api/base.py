"""What every route that reads the catalog has in common."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from kernelindex.lib.web.paging import BadParameter, Page, page_of
from runs.api.json_types import Problem

M = TypeVar("M", bound=Model)
F = TypeVar("F", bound=Callable[..., Any])
Parameters = type[serializers.Serializer[None]]
DESCRIBED: dict[Callable[..., Any], dict[str, Any]] = {}


class CatalogView(APIView):
    # runs.api.middleware gives such a route its ETag, CORS headers and rate limit.
    is_open_read = True


class Paging(serializers.Serializer[None]):
    cursor = serializers.CharField(required=False, max_length=2000, help_text="The nextCursor of the page before")
    limit = serializers.IntegerField(min_value=1, max_value=200, default=50)


def validated(shape: Parameters, given: Any) -> dict[str, Any]:
    sent = shape(data=given)
    if sent.is_valid():
        return dict(sent.validated_data)
    path, causes = [], sent.errors
    while not isinstance(causes, str):
        name, causes = next(
            item for item in (causes.items() if isinstance(causes, dict) else enumerate(causes)) if item[1]
        )
        path += [name] if isinstance(name, str) and name != "non_field_errors" else []
    raise BadParameter(".".join(path)[:100] or "body", causes)


def paged(request: Request, rows: QuerySet[M], order: Sequence[str], shape: Parameters = Paging) -> Page[M]:
    paging = validated(shape, request.query_params)
    return page_of(rows, order, paging.get("cursor"), paging["limit"])


class Shape:
    """Stands for a TypedDict in the description. runs.api.description expands it."""

    def __init__(self, typed_dict: Any) -> None:
        self.typed_dict = typed_dict


def described(summary: str, reply: Any, *, status: int = 200, **more: Any) -> Callable[[F], F]:
    """Takes what `extend_schema` does. That is applied on first use, since it loads 13 MB into every web process."""
    responses = {status: reply and Shape(reply), ("4XX", "application/problem+json"): Shape(Problem)}

    def note(method: F) -> F:
        DESCRIBED[method] = {"summary": summary, "responses": responses, **more}
        return method

    return note


def in_path(name: str, meaning: str) -> OpenApiParameter:
    return OpenApiParameter(name, str, OpenApiParameter.PATH, description=meaning)
