from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce, Now
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView
from runs.api.description import route
from runs.api.records import Record, records_of
from runs.models import Implementation, Project, Run
from runs.models.index import totals_of
from runs.models.manifests import SITE
from runs.queries.lookup import find_project
from runs.queries.newest_runs import newest_left_out, newest_of_each
from runs.queries.run_loading import load_results
from runs.queries.totals import devices_of
from runs.sections import CLAIM_FINDERS

_MOST = 50
MOST_READ_WHOLE = 50_000
_NEWEST_OF_EACH = 100
_BEFORE_ALL_IDS = Value(UUID(int=0))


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
        runs, holders, is_cut = _best_runs_and_records(project, totals.runs)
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


def _best_runs_and_records(project: Project, run_count: int) -> tuple[list[Run], list[Run], bool]:
    """Of its first implementations: the best run of each, and the newest that hold a record.

    The flag says that older runs were left out.
    """
    keys = list(project.implementations.order_by("slug").values_list("key", flat=True)[:_MOST])
    implementations = Implementation.objects.filter(key__in=keys).order_by("slug")
    # Its implementations have its owner, so this is FROM_ITS_DESCRIBER without a join.
    own = Run.objects.listed().filter(owner__in={SITE, project.owner})
    of_each = own.filter(implementation=OuterRef("key"))
    of_all, is_cut = Q(implementation__in=keys), False
    if run_count > MOST_READ_WHOLE:
        implementations = implementations.alias(edge=Coalesce(newest_left_out(_NEWEST_OF_EACH), _BEFORE_ALL_IDS))
        of_each = of_each.filter(id__gt=OuterRef("edge"))
        of_all, is_cut = newest_of_each(keys, _NEWEST_OF_EACH)
    best = implementations.values_list(Subquery(of_each.best_first().values("id")[:1]), flat=True)
    # By the bare column, PostgreSQL would walk everyone's records.
    newest_first = own.filter(of_all).holders().order_by(Coalesce("holder_since", Now()).desc(), "-id")
    holders = newest_first.values_list("id", flat=True)[:_MOST]
    return load_results(filter(None, best)), load_results(holders), is_cut
