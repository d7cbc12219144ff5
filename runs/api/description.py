"""Declaring a route, and the OpenAPI description that drf-spectacular makes of the routes."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, Generic, TypeVar

from django.http import HttpResponse
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import ConfigDict, RootModel

from runs.api.problems import Problem
from runs.api.renderers import json_response

T = TypeVar("T")
Method = Callable[..., Any]


class Reply(RootModel[T], Generic[T]):
    # drf-spectacular describes a TypedDict only within a pydantic model. No reply is ever passed through this one.
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Reply"


def replies(body: Any, status: int = 200) -> dict[Any, Any]:
    """A route's `responses`: this TypedDict, or no body for None, and otherwise a problem document."""
    return {status: Reply[body] if body else None, ("4XX", "application/problem+json"): Reply[Problem]}


def route(
    summary: str, *, query: Any = None, body: Any = None, status: int = 200, name: str | None = None, **in_path: str
) -> Callable[[Method], Method]:
    """For a view's method that returns its reply as a TypedDict, so that the type which mypy checks is described.

    `query` and `body` are the serializers of the request. `in_path` says what each part of the address means.
    """
    parameters = [query] if query else []
    parameters += [OpenApiParameter(part, location="path", description=meaning) for part, meaning in in_path.items()]

    def declare(method: Method) -> Method:
        @extend_schema(
            summary=summary,
            operation_id=name,
            parameters=parameters,
            filters=True,
            request=body,
            responses=replies(method.__annotations__["return"], status),
        )
        @wraps(method)
        def respond(*args: Any, **kwargs: Any) -> HttpResponse:
            return json_response(method(*args, **kwargs), status)

        return respond

    return declare


@cache
def api_description() -> dict[str, Any]:
    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]
