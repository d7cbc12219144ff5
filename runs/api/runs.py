from typing import Any

from django.http import Http404
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.api.base import CatalogView, Paging, described, in_path, paged
from runs.api.run_json import RunDossier, run_dossier
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.models.manifests import find_stored
from runs.queries.filters import RunFilter, filtered
from runs.queries.lookup import find_whole_run


class RunRow(TypedDict):
    id: str
    digest: str
    operation: str
    implementation: str
    hardware: str
    gpu: str
    status: str
    primary: shapes.Primary | None
    evidence: shapes.Level
    sourceAvailable: bool
    source: str
    observedAt: str
    externalId: str | None
    comparisonKey: str
    rank: int | None
    caveats: list[str]
    disputed: bool


class RunPage(shapes.Listing):
    runs: list[RunRow]


class Manifest(TypedDict):
    apiVersion: str
    kind: str
    metadata: dict[str, Any]
    spec: dict[str, Any]


class RunList(CatalogView):
    queryset = Run.objects.none()
    filter_backends = [DjangoFilterBackend]
    filterset_class = RunFilter

    @described(
        "Runs that are neither retracted nor superseded, newest first",
        RunPage,
        parameters=[Paging],
        filters=True,
        operation_id="runs_list",
    )
    def get(self, request: Request) -> Response:
        runs = filtered(RunFilter, request.query_params, Run.objects.listed())
        # An id begins with the time of observation.
        page = paged(request, runs.for_tables().with_source_held(), ["-id"])
        return Response(RunPage(runs=list(map(_row, page.rows)), nextCursor=page.next_cursor, generatedAt=parts.now()))


def _row(run: Run) -> RunRow:
    return {
        "id": str(run.id),
        "digest": run.digest,
        "operation": run.operation_id,
        "implementation": run.implementation.slug,
        "hardware": run.group.environment.product,
        "gpu": run.group.environment.gpu,
        "status": run.status,
        "primary": parts.primary(run),
        "evidence": parts.level(run),
        "sourceAvailable": run.source_held,
        "source": run.source_id,
        "observedAt": format_instant(run.observed_at),
        "externalId": run.external_id or None,
        "comparisonKey": run.group_id,
        "rank": run.rank,
        "caveats": run.caveat_codes,
        "disputed": run.is_disputed,
    }


class RunDetail(CatalogView):
    @described(
        "All about one run, whatever became of it", RunDossier, parameters=[in_path("reference", "Its id or digest")]
    )
    def get(self, request: Request, reference: str) -> Response:
        return Response(run_dossier(find_whole_run(reference)))


class ManifestDetail(CatalogView):
    @described("A manifest of any kind", Manifest, parameters=[in_path("digest", "sha256: and 64 hex digits")])
    def get(self, request: Request, digest: str) -> Response:
        stored = Run.objects.filter(digest=digest).first() or find_stored(digest)
        if stored is None:
            raise Http404("This catalog has no manifest with that digest.")
        return Response(stored.document)
