"""The source of a run's kernel, with what must go with a copy of it."""

from rest_framework.request import Request
from typing_extensions import TypedDict

from kernelindex.lib.web.links import url_to
from runs.api import as_json, json_types
from runs.api.base import CatalogView
from runs.api.description import route
from runs.display.getting_code.directions import Directions, directions_from
from runs.display.getting_code.joined_files import FileInText, joined_files
from runs.models import Implementation, Run
from runs.models.manifests import FROM_ITS_DESCRIBER
from runs.queries.lookup import find_whole_run

_SUFFIXES = {"python": "py", "triton": "py", "cuda": "cu", "cuda_cpp": "cu", "cpp": "cpp"}


class RunSource(TypedDict):
    """`files` are parts of /artifacts/<howToGetIt.sourceDigest>, and are empty where the site has no text.

    `license` is the code's. `credit` names the source that brought the code, and its `license` is that of the figures.
    """

    runId: str
    url: str
    implementation: json_types.Named
    project: json_types.Named
    operation: json_types.Named
    language: str
    files: list[FileInText]
    license: json_types.Licence
    authors: list[str]
    submittedBy: str | None
    credit: json_types.Credit
    howToGetIt: Directions
    evidence: json_types.Level
    notices: list[json_types.Notice]


class SourceOfRun(CatalogView):
    @route("The files of a run's kernel, with their licence and origin", reference="Its id or digest")
    def get(self, request: Request, reference: str) -> RunSource:
        run = find_whole_run(reference)
        implementation = run.implementation
        return {
            "runId": str(run.id),
            "url": url_to("run", run.id),
            "implementation": as_json.named(implementation),
            "project": as_json.project_of(implementation),
            "operation": as_json.named(run.operation),
            "language": implementation.manifest.spec.callable.language,
            "files": _files(implementation),
            "license": as_json.licence(implementation),
            "authors": implementation.authors,
            "submittedBy": implementation.credit,
            "credit": as_json.credit(_first_run_of(implementation) or run),
            "howToGetIt": directions_from(run),
            "evidence": as_json.level(run),
            "notices": as_json.notices(run),
        }


def _files(implementation: Implementation) -> list[FileInText]:
    spec, file = implementation.manifest.spec, implementation.source_file
    if not (spec.source and file and file.is_available):
        return []
    name = spec.source.file_name or f"kernel.{_SUFFIXES.get(spec.callable.language, 'txt')}"
    return joined_files(file.data) or [FileInText(path=name, start=0, end=len(file.data))]


def _first_run_of(implementation: Implementation) -> Run | None:
    """A rerun, or a submitter's run of another's code, comes from another source than the code does."""
    own = Run.objects.filter(FROM_ITS_DESCRIBER, implementation=implementation)
    # Apart, since only listed runs have an index in this order.
    parts = own.listed(), own.unlisted()
    firsts = [run for part in parts for run in part.select_related("source").order_by("id")[:1]]
    return min(firsts, key=lambda run: run.id, default=None)
