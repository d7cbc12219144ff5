"""Several structured requests in one call."""

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.rate_limit import READS
from runs.api.search import Wanted, resolve
from runs.api.search_json import Decision

MOST_REQUESTS = 20


class WantedBatch(serializers.Serializer[None]):
    # Unlike a ListField, this refuses a long list before it reads any item.
    requests: serializers.ListSerializer[None] = serializers.ListSerializer(
        child=Wanted(), min_length=1, max_length=MOST_REQUESTS, help_text=f"1 to {MOST_REQUESTS}"
    )


class Decisions(TypedDict):
    """One for each request, in their order."""

    results: list[Decision]
    generatedAt: str


class ResolveBatch(CatalogView):
    @route(f"The same, for up to {MOST_REQUESTS} structured requests", body=WantedBatch)
    def post(self, request: Request) -> Decisions:
        requests = validated(WantedBatch, request.data)["requests"]
        # The call itself has been counted as the first.
        READS.spend(request, reads=len(requests) - 1)
        return {"results": [resolve(wanted) for wanted in requests], "generatedAt": as_json.now()}
