from typing import Any

from django.db.models import F, Q, Window
from django.db.models.functions import RowNumber
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView
from runs.api.description import route
from runs.api.records import Record, records_of
from runs.models import Project, Run
from runs.models.index import totals_of
from runs.models.manifests import FROM_ITS_DESCRIBER
from runs.models.run_queries import RunQuerySet
from runs.queries.lookup import find_project
from runs.queries.newest_runs import newest_of_each
from runs.queries.run_loading import load_results
from runs.queries.totals import devices_of
from runs.sections import CLAIM_FINDERS

_MOST = 50
MOST_READ_WHOLE = 50_000
_NEWEST_OF_EACH = 100


class ProjectStats(TypedDict):
    implementations: int
    runs: int
    hardware: list[str]
    lastObservedAt: str | None


class ProjectDossier(TypedDict):
    """`implementations` has the first 50 by slug, and `records` the newest 50 that those hold.

    `truncated` says that it has over 50,000 runs, and that only each implementation's newest 100 were read for
    those two, `sources` and the licences.
    """

    illustrative: bool
    project: dict[str, Any]
    stats: ProjectStats
    records: list[Record]
    implementations: list[json_types.ImplementationSummary]
    claim: dict[str, str | None]
    sources: list[json_types.Credit]
    truncated: bool


class ProjectDetail(CatalogView):
    @route("A project", slug="Its slug; the digits at the end may be left off")
    def get(self, request: Request, slug: str) -> ProjectDossier:
        project = find_project(slug)
        spec, totals = project.manifest.spec, totals_of(f"project:{project.slug}")
        own, is_cut = _runs_read(project, totals.runs)
        runs, holders = _best_runs_and_records(own)
        licences = {name for run in runs for name in as_json.licence_names(run.implementation)}
        return {
            "illustrative": False,
            "project": {
                "slug": project.slug,
                "name": project.name,
                "kind": spec.kind or "library",
                "repositoryUrl": spec.repository,
                "host": spec.host.to_json() if spec.host else None,
                "licenses": sorted(licences),
                "submittedBy": project.credit,
            },
            "stats": {
                "implementations": totals.implementations,
                "runs": totals.runs,
                "hardware": [device.name for device in devices_of("project", project.slug)],
                "lastObservedAt": as_json.instant(totals.last_observed_at),
            },
            "records": records_of(holders),
            "implementations": as_json.implementation_summaries(runs),
            "claim": _claim_of(project),
            "sources": as_json.credits_for(runs),
            "truncated": is_cut,
        }


def _claim_of(project: Project) -> dict[str, str | None]:
    claim: dict[str, str | None] = {"state": "unclaimed", "by": None}
    for find in CLAIM_FINDERS:
        claim |= find(project)
    return claim


def _runs_read(project: Project, run_count: int) -> tuple[RunQuerySet, bool]:
    """Those of its first implementations, and whether older ones are left out."""
    keys = list(project.implementations.order_by("slug").values_list("key", flat=True)[:_MOST])
    chosen, is_cut = Q(implementation__in=keys), False
    if run_count > MOST_READ_WHOLE:
        chosen, is_cut = newest_of_each(keys, _NEWEST_OF_EACH)
    return Run.objects.listed().filter(FROM_ITS_DESCRIBER, chosen), is_cut


def _best_runs_and_records(own: RunQuerySet) -> tuple[list[Run], list[Run]]:
    """The best run of each implementation, and the newest runs that hold a record."""
    place = Window(RowNumber(), partition_by="implementation", order_by=[F("rank").asc(nulls_last=True), "-id"])
    best = list(own.annotate(place=place).filter(place=1).values_list("id", flat=True))
    newest_first = own.filter(holds_record=True).order_by("-holder_since", "-digest")
    holders = list(newest_first.values_list("id", flat=True)[:_MOST])
    return sorted(load_results(best), key=lambda run: run.implementation.slug), load_results(holders)
