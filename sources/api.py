from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api.base import CatalogView, described
from sources.imports.overview import overviews


class SourceRow(TypedDict):
    """`breadth` counts operations, and `hardware` GPUs."""

    slug: str
    name: str
    kind: str
    url: str | None
    license: str | None
    credit: str | None
    runs: int
    indexed: int
    breadth: int
    hardware: int
    lastFetched: str | None


class SourceList(TypedDict):
    sources: list[SourceRow]
    generatedAt: str


class Sources(CatalogView):
    @described("Each source with its terms and coverage", SourceList)
    def get(self, request: Request) -> Response:
        rows = [
            SourceRow(
                slug=source.info.slug,
                name=source.info.name,
                kind="kernel",
                url=source.info.url,
                license=source.info.licence,
                credit=source.info.credit,
                runs=source.coverage.get("runs", 0),
                indexed=source.coverage.get("runs", 0),
                breadth=source.coverage.get("operations", 0),
                hardware=source.coverage.get("gpus", 0),
                lastFetched=parts.instant(source.last_success.finished_at if source.last_success else None),
            )
            for source in overviews()
        ]
        return Response(SourceList(sources=rows, generatedAt=parts.now()))
