"""Search, for programs: from text or a structured request to one comparison group's ranking."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.search_json import Decision, Requirements, decide
from runs.models import Operation
from runs.search.index.facets import LEVELS
from runs.search.reading.query import MAX_LENGTH

_MOST_AXES = 16


class SearchParameters(serializers.Serializer[None]):
    q = serializers.CharField(default="", allow_blank=True, max_length=MAX_LENGTH, help_text="As in the search box")
    cohort = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="A key from cohortOptions")


def _text(length: int) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=length)


class WantedOperation(serializers.Serializer[None]):
    family = _text(100)
    name = _text(200)
    axes = serializers.DictField(child=serializers.IntegerField(min_value=0, max_value=10**12 - 1), required=False)

    def validate_axes(self, axes: dict[str, int]) -> dict[str, int]:
        # Leaving some out would pass another workload off as exact.
        if len(axes) > _MOST_AXES:
            raise serializers.ValidationError(f"Give at most {_MOST_AXES} axes.")
        return axes


class WantedEnvironment(serializers.Serializer[None]):
    hardwareProduct = _text(100)
    dtype = _text(50)


class Policy(serializers.Serializer[None]):
    minimumTrust = serializers.ChoiceField(LEVELS, required=False)
    sourceRequired = serializers.BooleanField(required=False)
    installableRequired = serializers.BooleanField(required=False)
    license = _text(100)


class Wanted(serializers.Serializer[None]):
    query = _text(MAX_LENGTH)
    operation = WantedOperation(required=False)
    environment = WantedEnvironment(required=False)
    policy = Policy(required=False)


class Search(CatalogView):
    @route("The fastest known implementations for a query", query=SearchParameters)
    def get(self, request: Request) -> Decision:
        asked = validated(SearchParameters, request.query_params)
        return decide(asked["q"], asked["cohort"], Requirements())


class Resolve(CatalogView):
    @route("The same, for a structured request", body=Wanted)
    def post(self, request: Request) -> Decision:
        return resolve(validated(Wanted, request.data))


def resolve(wanted: dict[str, Any]) -> Decision:
    policy = wanted.get("policy", {})
    requirements = Requirements(
        source=policy.get("sourceRequired", False),
        install=policy.get("installableRequired", False),
        licence=policy.get("license", ""),
    )
    return decide(_as_text(wanted), "", requirements)


def _as_text(wanted: dict[str, Any]) -> str:
    operation, environment = wanted.get("operation", {}), wanted.get("environment", {})
    name = operation.get("name", "")
    is_slug = bool(name) and Operation.objects.filter(slug=name).exists()
    marked = {
        "operation": name if is_slug else "",
        "family": operation.get("family"),
        "gpu": environment.get("hardwareProduct"),
        "dtype": environment.get("dtype"),
        "trust": wanted.get("policy", {}).get("minimumTrust"),
    }
    filters = [f"{key}:{'-'.join(value.split())}" for key, value in marked.items() if value]
    axes = [f"{axis[:40]}={size}" for axis, size in operation.get("axes", {}).items()]
    return " ".join(filter(None, [wanted.get("query"), "" if is_slug else name, *filters, *axes]))
