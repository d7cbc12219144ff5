from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView
from runs.api.description import route
from sources.imports.overview import overviews


class SourceRow(json_types.Named):
    """`breadth` counts operations, and `hardware` GPUs."""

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
    @route("Each source with its terms and coverage")
    def get(self, request: Request) -> SourceList:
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
                lastFetched=as_json.instant(source.last_success.finished_at if source.last_success else None),
            )
            for source in overviews()
        ]
        return {"sources": rows, "generatedAt": as_json.now()}
