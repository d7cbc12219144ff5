import json

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase

from kernelindex.lib.web.formats import attachment
from kernelindex.lib.web.links import path_to
from kernelindex.lib.web.stored_files import stored_file_reply
from runs.display.citation import Citation
from runs.models import Artifact, ExportKind, ExportPart, PublicExport
from runs.queries.lookup import find_run

_TEXT = "text/plain; charset=utf-8"


def manifests(request: HttpRequest, reference: str) -> HttpResponse:
    """The run with every manifest that it names, as `import_source manifests` reads them."""
    run = find_run(reference)
    documents = run.shown_manifests() | {
        "workload": run.group.workload.document,
        "operation": run.group.workload.revision.document,
        "implementation": run.implementation.document,
    }
    if project := run.implementation.project:
        documents["project"] = project.document
    text = json.dumps(documents, indent=2, ensure_ascii=False)
    return attachment(text + "\n", "application/json", f"run-{run.id}.json")


def digested_bytes(request: HttpRequest, reference: str) -> HttpResponse:
    """The exact bytes whose SHA-256 is the run's digest."""
    return HttpResponse(find_run(reference).spec, content_type="application/json")


def citation(request: HttpRequest, reference: str, extension: str) -> HttpResponse:
    return citation_file(Citation.of(find_run(reference)), extension)


def citation_file(cited: Citation, extension: str) -> HttpResponse:
    """`extension` is txt, bib or json, which the route sees to."""
    text, media_type = {
        "txt": (cited.text, _TEXT),
        "bib": (cited.bibtex, "application/x-bibtex; charset=utf-8"),
        "json": (cited.csl_json, "application/vnd.citationstyles.csl+json"),
    }[extension]
    return attachment(text + "\n", media_type, f"{cited.key}.{extension}")


def artifact(request: HttpRequest, digest: str) -> HttpResponse:
    file = Artifact.objects.filter(digest=digest).first()
    if file and file.is_withheld:
        return HttpResponse("A moderator has withheld this file.\n", content_type=_TEXT, status=410)
    if file is None or not file.is_available:
        raise Http404("This catalog holds no file with that digest.")
    # Always plain text, so that a browser never runs what upstream wrote.
    return HttpResponse(file.data, content_type=_TEXT)


def export(request: HttpRequest, sha256: str) -> HttpResponseBase:
    if found := PublicExport.objects.latest_first(ExportKind.MANIFESTS).filter(sha256=sha256).first():
        return _stored(request, found, "application/zstd")
    raise _replaced("export", "api_export")


def flat_table(request: HttpRequest, sha256: str) -> HttpResponseBase:
    if found := PublicExport.objects.latest_first(ExportKind.FLAT_TABLE).filter(sha256=sha256).first():
        return _stored(request, found, "application/vnd.apache.parquet")
    raise _replaced("table", "api_flat_table")


def _replaced(what: str, route_of_latest: str) -> Http404:
    return Http404(
        f"This {what} has been replaced. {path_to(route_of_latest)} leads to the latest, "
        f"and {path_to('snapshots')} to those that are kept for good."
    )


def _stored(request: HttpRequest, file: PublicExport, content_type: str) -> HttpResponseBase:
    keys = list(file.parts.order_by("id").values_list("id", flat=True))

    def read_part(number: int) -> bytes:
        return bytes(ExportPart.objects.get(id=keys[number]).content)

    return stored_file_reply(
        request, size=file.size, sha256=file.sha256, content_type=content_type, read_part=read_part
    )
