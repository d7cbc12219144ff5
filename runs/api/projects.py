from typing import Any
from uuid import UUID

from django.db.models import F, OuterRef, Q, Subquery, UUIDField, Value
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
from runs.models.run_queries import LISTED
from runs.queries.lookup import find_project
from runs.queries.newest_runs import newest_left_out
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
    edge = newest_left_out(_NEWEST_OF_EACH) if run_count > MOST_READ_WHOLE else Value(None, UUIDField())
    first = Implementation.objects.filter(key__in=project.implementations.order_by("slug").values("key")[:_MOST])
    first = first.annotate(edge=edge).alias(after=Coalesce("edge", _BEFORE_ALL_IDS))
    # They have the project's owner, so this is FROM_ITS_DESCRIBER.
    is_read = LISTED & Q(owner__in={SITE, project.owner})
    own = Run.objects.filter(is_read, implementation=OuterRef("key"), id__gt=OuterRef("after"))
    best = list(first.order_by("slug").values_list(Subquery(own.best_first().values("id")[:1]), "edge"))
    # Each implementation's runs are read from its own index. By the bare date, PostgreSQL would walk everyone's.
    is_read_from_here = Q(*((f"runs__{name}", value) for name, value in is_read.children))  # type: ignore[misc]
    holding = first.filter(is_read_from_here, runs__id__gt=F("after"), runs__holder_since__isnull=False)
    newest_first = holding.order_by(Coalesce("runs__holder_since", Now()).desc(), "-runs__id")
    return (
        load_results(run_id for run_id, _ in best if run_id),
        load_results(newest_first.values_list("runs__id", flat=True)[:_MOST]),
        any(left_out for _, left_out in best),
    )
