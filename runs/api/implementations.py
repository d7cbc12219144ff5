from typing import Literal, NotRequired

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.display.getting_code.directions import Directions, directions_to
from runs.display.install_commands import Install, own_command
from runs.models import Implementation, Run
from runs.models.manifests import SITE
from runs.models.run_queries import RunQuerySet
from runs.policy.evidence import MEANINGS
from runs.queries.lookup import find_implementation
from runs.queries.newest_runs import count_up_to
from runs.queries.run_loading import load_results
from runs.search.index.facets import LEVELS

_MOST = 50
MOST_READ_WHOLE = 25_000
_NEWEST_READ = 5000
Syntax = Literal["python", "cpp", "text"]
_SYNTAXES: dict[str, Syntax] = {"python": "python", "triton": "python", "cuda": "cpp", "cuda_cpp": "cpp", "cpp": "cpp"}


class Usage(TypedDict):
    install: Install | None
    invocationExample: None
    requirements: list[dict[str, str]]


class Trust(TypedDict):
    evidence: json_types.Level | None
    summary: str


class Origin(TypedDict):
    source: json_types.Credit | None
    authors: list[str]
    submittedBy: str | None
    importedAt: str | None


class SourceCode(TypedDict):
    fileName: str | None
    language: Syntax
    content: NotRequired[str]
    license: str | None
    attribution: dict[str, str | None] | None


class ImplementationDossier(TypedDict):
    """`bestResults` has at most 50 runs, the best rank first. Each is ranked in its own group.

    Runs that others have submitted are among them, and count towards no other field. `truncated` says that it has
    over 25,000 runs, and that only the newest 5,000 were read: for `bestResults`, `standing`, `trust`, `limitations`,
    `provenance` and `support.hardware`.
    """

    illustrative: bool
    implementation: dict[str, str | None]
    project: dict[str, str | None]
    usage: Usage
    howToGetIt: Directions
    interface: dict[str, str | None]
    support: dict[str, list[str]]
    source: dict[str, str | bool | None]
    license: dict[str, str | None]
    trust: Trust
    standing: dict[str, int]
    bestResults: list[json_types.Result]
    limitations: list[str]
    provenance: Origin
    sourceCode: SourceCode | None
    truncated: bool


class Include(serializers.Serializer[None]):
    include = serializers.ChoiceField(["source"], required=False, help_text="Adds the source text")


class ImplementationDetail(CatalogView):
    @route("An implementation", query=Include, reference="Its slug or digest")
    def get(self, request: Request, reference: str) -> ImplementationDossier:
        with_text = "include" in validated(Include, request.query_params)
        return _dossier(find_implementation(reference), with_text)


def _dossier(row: Implementation, with_text: bool) -> ImplementationDossier:
    is_cut = count_up_to(row, MOST_READ_WHOLE + 1) > MOST_READ_WHOLE
    manifest, listed = row.manifest, Run.objects.listed().filter(implementation=row)
    if is_cut:
        listed = listed.filter(id__gt=listed.order_by("-id").values_list("id", flat=True)[_NEWEST_READ])
    own = listed.filter(owner__in={SITE, row.owner})
    spec, licensing, support = manifest.spec, manifest.spec.licensing, manifest.spec.support
    anyones = _best_of(listed)
    runs = _best_of(own) if any(run.owner not in (SITE, row.owner) for run in anyones) else anyones
    best = max(map(as_json.level, runs), key=LEVELS.index, default=None)
    project = as_json.project_of(row)
    repository = row.project.manifest.spec.repository if row.project else None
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
        "project": {"name": project["name"], "slug": project["slug"], "repositoryUrl": repository},
        "usage": {
            "install": own_command(row),
            "invocationExample": None,
            "requirements": [{"name": name, "constraint": need} for name, need in requirements.items()],
        },
        "howToGetIt": directions_to(row, row.revision.manifest, is_own_page=True),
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
            "available": bool(row.source_file and row.source_file.is_available),
            "url": spec.project_revision.repository,
            "commit": spec.project_revision.commit,
            "treeDigest": spec.project_revision.tree_digest,
        },
        "license": {
            "declared": row.declared_licence,
            "concluded": licensing.concluded,
            "evidencePath": licensing.evidence.path if licensing.evidence else None,
        },
        "trust": {"evidence": best, "summary": MEANINGS[best] if best else "It has no listed run."},
        "standing": {"records": own.holders().count()},
        "bestResults": as_json.results([run for run in anyones if run.rank]),
        "limitations": sorted({f"A run ended with {run.status}." for run in runs if run.status != "passed"}),
        "provenance": {
            "source": as_json.credit(runs[0]) if runs else None,
            "authors": row.authors,
            "submittedBy": row.credit,
            "importedAt": as_json.instant(min((run.published_at for run in runs), default=None)),
        },
        "sourceCode": _source_code(row, runs, with_text),
        "truncated": is_cut,
    }


def _best_of(runs: RunQuerySet) -> list[Run]:
    return load_results(runs.best_first().values_list("id", flat=True)[:_MOST])


def _source_code(row: Implementation, runs: list[Run], with_text: bool) -> SourceCode | None:
    spec, file = row.manifest.spec, row.source_file
    if not (spec.source and file and file.is_available):
        return None
    code: SourceCode = {
        "fileName": spec.source.file_name,
        "language": _SYNTAXES.get(spec.callable.language, "text"),
        "license": row.licence,
        "attribution": {"text": runs[0].source.credit, "url": runs[0].source.url or None} if runs else None,
    }
    if with_text:
        code["content"] = file.text
    return code
