from typing import Any, cast

from django.http import Http404
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView
from runs.api.description import route
from runs.api.filtered_list import FilteredListView, FilteredPaging
from runs.api.run_json import RunDossier, run_dossier
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.models.manifests import find_stored
from runs.queries import table_filters
from runs.queries.filters import ListedRunFilter
from runs.queries.lookup import find_whole_run


class RunRow(TypedDict):
    id: str
    digest: str
    operation: str
    implementation: str
    hardware: str
    gpu: str
    status: str
    primary: json_types.Primary | None
    floorFraction: float | None
    fitsCache: bool
    peakMemoryBytes: int | None
    evidence: json_types.Level
    sourceAvailable: bool
    source: str
    origin: json_types.RunOrigin | None
    observedAt: str
    externalId: str | None
    comparisonKey: str
    rank: int | None
    caveats: list[str]
    disputed: bool
    notices: list[json_types.Notice]


class RunPage(json_types.Listing):
    runs: list[RunRow]


class Manifest(TypedDict):
    apiVersion: str
    kind: str
    metadata: dict[str, Any]
    spec: dict[str, Any]


class RunList(FilteredListView):
    queryset = Run.objects.none()
    filterset_class = ListedRunFilter
    word_filter = table_filters.RUNS

    @route(
        "Runs that are neither retracted nor superseded, newest first",
        query=FilteredPaging,
        name="runs_list",
    )
    def get(self, request: Request) -> RunPage:
        # An id begins with the time of observation.
        page = self.page(Run.objects.listed().for_tables().with_source_flag(), ["-id"])
        return {"runs": [_row(run) for run in page.rows], **as_json.listing(page)}


def _row(run: Run) -> RunRow:
    return {
        "id": str(run.id),
        "digest": run.digest,
        "operation": run.operation_id,
        "implementation": run.implementation.slug,
        "hardware": run.group.environment.product,
        "gpu": run.group.environment.gpu,
        "status": run.status,
        "primary": as_json.primary(run),
        "floorFraction": run.floor_share,
        "fitsCache": run.fits_cache,
        "peakMemoryBytes": run.peak_memory_bytes,
        "evidence": as_json.level(run),
        "sourceAvailable": run.has_source,
        "source": run.source_id,
        "origin": as_json.origin(run),
        "observedAt": format_instant(run.observed_at),
        "externalId": run.external_id or None,
        "comparisonKey": run.group_id,
        "rank": run.rank,
        "caveats": run.caveat_codes,
        "disputed": run.is_disputed,
        "notices": as_json.notices(run),
    }


class RunDetail(CatalogView):
    @route("All about one run, whatever became of it", reference="Its id or digest")
    def get(self, request: Request, reference: str) -> RunDossier:
        return run_dossier(find_whole_run(reference))


class ManifestDetail(CatalogView):
    @route("A manifest of any kind", digest="sha256: and 64 hex digits")
    def get(self, request: Request, digest: str) -> Manifest:
        stored = Run.objects.filter(digest=digest).first() or find_stored(digest)
        if stored is None:
            raise Http404("This catalog has no manifest with that digest.")
        return cast(Manifest, stored.document)
