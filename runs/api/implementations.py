"""Implementations, and the projects that they belong to."""

from typing import Any, Literal, NotRequired

from django.db.models import F
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.api.base import CatalogView, described, in_path, validated
from runs.api.records import Record, records_of
from runs.models import Implementation, Run
from runs.models.index import totals_of
from runs.policy.evidence import MEANINGS
from runs.queries.lookup import find_implementation, find_project
from runs.queries.totals import devices_of
from runs.search.facets import LEVELS

_MOST = 50
_LANGUAGES: dict[str, Literal["python", "cpp"]] = {
    "python": "python",
    "triton": "python",
    "cuda": "cpp",
    "cuda_cpp": "cpp",
    "cpp": "cpp",
}


class Usage(TypedDict):
    install: shapes.Install | None
    invocationExample: None
    requirements: list[dict[str, str]]


class Trust(TypedDict):
    evidence: shapes.Level | None
    summary: str


class Origin(TypedDict):
    source: shapes.Credit | None
    authors: list[str]
    importedAt: str | None


class SourceCode(TypedDict):
    fileName: str | None
    language: Literal["python", "cpp", "text"]
    content: NotRequired[str]
    license: str | None
    attribution: dict[str, str | None] | None


class ImplementationDossier(TypedDict):
    """`bestResults` has at most 50 runs, the best rank first. Each is ranked in its own group."""

    illustrative: bool
    implementation: dict[str, str | None]
    project: dict[str, str | None]
    usage: Usage
    interface: dict[str, str | None]
    support: dict[str, list[str]]
    source: dict[str, str | bool | None]
    license: dict[str, str | None]
    trust: Trust
    standing: dict[str, int]
    bestResults: list[shapes.Result]
    limitations: list[str]
    provenance: Origin
    sourceCode: SourceCode | None


class Include(serializers.Serializer[None]):
    include = serializers.ChoiceField(["source"], required=False, help_text="Adds the source text")


class ImplementationDetail(CatalogView):
    @described(
        "An implementation", ImplementationDossier, parameters=[Include, in_path("reference", "Its slug or digest")]
    )
    def get(self, request: Request, reference: str) -> Response:
        with_text = "include" in validated(Include, request.query_params)
        return Response(_dossier(find_implementation(reference), with_text))


def _dossier(row: Implementation, with_text: bool) -> ImplementationDossier:
    manifest, own = row.manifest, Run.objects.listed().filter(implementation=row)
    spec, licensing, support = manifest.spec, manifest.spec.licensing, manifest.spec.support
    runs = list(own.for_results().order_by(F("rank").asc(nulls_last=True), "-id")[:_MOST])
    best = max(map(parts.level, runs), key=LEVELS.index, default=None)
    file = row.source_file if row.source_file and row.source_file.is_available else None
    project = parts.project_of(row)
    code: SourceCode | None = None
    if file and spec.source:
        code = {
            "fileName": spec.source.file_name,
            "language": _LANGUAGES.get(spec.callable.language, "text"),
            "license": licensing.concluded or licensing.declared,
            "attribution": {"text": runs[0].source.credit, "url": runs[0].source.url or None} if runs else None,
        }
        if with_text:
            code["content"] = file.text
    requirements = {
        name: need for variant in spec.build_variants or () for name, need in (variant.requirements or {}).items()
    }
    return {
        "illustrative": False,
        "implementation": {
            "id": row.digest,
            "slug": row.slug,
            "name": row.title,
            "digest": row.digest,
            "revision": manifest.revision,
            "supersededById": None,
        },
        "project": {
            "name": project["name"],
            "slug": project["slug"],
            "repositoryUrl": row.project.manifest.spec.repository if row.project else None,
        },
        "usage": {
            "install": parts.install(row),
            "invocationExample": None,
            "requirements": [{"name": name, "constraint": need} for name, need in requirements.items()],
        },
        "interface": {
            "language": spec.callable.language,
            "framework": spec.callable.interface,
            "symbol": spec.callable.symbol,
            "sourcePath": spec.callable.path,
        },
        "support": {
            "hardware": support.products_tested or sorted({run.group.environment.gpu for run in runs}),
            "architectures": support.hardware_architectures,
            "dtypes": support.dtypes,
            "layouts": support.layouts or [],
            "axes": support.axes or [],
        },
        "source": {
            "available": bool(file),
            "url": spec.project_revision.repository,
            "commit": spec.project_revision.commit,
            "treeDigest": spec.project_revision.tree_digest,
        },
        "license": {
            "declared": licensing.declared,
            "concluded": licensing.concluded,
            "evidencePath": licensing.evidence.path if licensing.evidence else None,
        },
        "trust": {"evidence": best, "summary": MEANINGS[best] if best else "It has no listed run."},
        "standing": {"records": own.filter(holds_record=True).count()},
        "bestResults": parts.results([run for run in runs if run.rank]),
        "limitations": sorted({f"A run ended with {run.status}." for run in runs if run.status != "passed"}),
        "provenance": {
            "source": parts.credit(runs[0]) if runs else None,
            "authors": [name for author in manifest.metadata.authors or () if (name := author.name or author.github)],
            "importedAt": parts.instant(min((run.published_at for run in runs), default=None)),
        },
        "sourceCode": code,
    }


class ProjectStats(TypedDict):
    implementations: int
    runs: int
    hardware: list[str]
    lastObservedAt: str | None


class ProjectDossier(TypedDict):
    """`implementations` has the first 50 by slug, and `records` the newest 50 that those hold."""

    illustrative: bool
    project: dict[str, Any]
    stats: ProjectStats
    records: list[Record]
    implementations: list[shapes.ImplementationSummary]
    claim: dict[str, str | None]
    sources: list[shapes.Credit]


class ProjectDetail(CatalogView):
    @described(
        "A project", ProjectDossier, parameters=[in_path("slug", "Its slug; the digits at the end may be left off")]
    )
    def get(self, request: Request, slug: str) -> Response:
        project = find_project(slug)
        spec, totals = project.manifest.spec, totals_of(f"project:{project.slug}")
        first = list(project.implementations.order_by("slug").values_list("digest", flat=True)[:_MOST])
        own = Run.objects.listed().filter(implementation__in=first)
        rows = list(own.order_by(F("rank").asc(nulls_last=True), "-id").values_list("implementation", "id"))
        newest = list(own.filter(holds_record=True).few_newest_first().values_list("id", flat=True)[:_MOST])
        best = dict(reversed(rows)).values()
        loaded = Run.objects.for_results().in_bulk([*best, *newest])
        runs, holders = (
            sorted(map(loaded.__getitem__, best), key=lambda run: run.implementation.slug),
            list(map(loaded.__getitem__, newest)),
        )
        licences = {name for run in runs for name in parts.licence(run.implementation).values() if name}
        dossier: ProjectDossier = {
            "illustrative": False,
            "project": {
                "slug": project.slug,
                "name": project.name,
                "kind": spec.kind or "library",
                "repositoryUrl": spec.repository,
                "host": spec.host.to_json() if spec.host else None,
                "licenses": sorted(map(str, licences)),
            },
            "stats": {
                "implementations": totals.implementations,
                "runs": totals.runs,
                "hardware": [device.name for device in devices_of("project", project.slug)],
                "lastObservedAt": parts.instant(totals.last_observed_at),
            },
            "records": records_of(holders),
            "implementations": parts.implementation_summaries(runs),
            "claim": {"state": "unclaimed", "by": None},
            "sources": parts.credits_for(runs),
        }
        return Response(dossier)
