"""Runs side by side. Only runs of one comparison group get a verdict."""

from urllib.parse import urlencode
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.web.formats import download
from kernelindex.lib.web.latex import InPrint, credit_line
from kernelindex.lib.web.links import path_to
from runs.models import Run
from runs.queries.comparison import MAX_RUNS, differences, verdict
from runs.queries.lookup import find_run, find_runs
from runs.queries.side_by_side import side_by_side
from runs.queries.source_diff import diff_sources


def compare_url(*run_ids: UUID) -> str:
    return f"{path_to('compare')}?{urlencode({'run': run_ids}, doseq=True)}"


def compare_page(request: HttpRequest) -> HttpResponse:
    references = list(dict.fromkeys(text.strip() for text in request.GET.getlist("run") if text.strip()))
    if len(references) > MAX_RUNS:
        fields = dict.fromkeys(references[:MAX_RUNS], "")
        return render(request, "runs/compare_form.jinja", {"fields": fields, "most": MAX_RUNS}, status=400)
    found = find_runs(references, Run.objects.with_manifests().with_files())
    if None in found.values():
        fields = {reference: "" if run else _why_no_run(reference) for reference, run in found.items()}
        return render(request, "runs/compare_form.jinja", {"fields": fields}, status=404)
    # Two references can name one run.
    runs = list(dict.fromkeys(run for run in found.values() if run))
    if len(runs) < 2:
        return render(request, "runs/compare_form.jinja", {"fields": {str(run.id): "" for run in runs}})
    sections = side_by_side(runs)
    if "format" in request.GET:
        lines: list[tuple[str | None, ...]] = [("Run", "implementation", *(run.implementation.title for run in runs))]
        lines += [(title, row.name, *row.values) for title, rows in sections for row in rows]
        names = ["section", "field", *(str(run.id) for run in runs)]
        return download("comparison", request.GET["format"], names, lines, _in_print(runs))
    context = {
        "runs": runs,
        "has_room": len(runs) < MAX_RUNS,
        "diffs": [diff_sources(runs[0], other) for other in runs[1:]],
        "differences": differences(runs),
        "verdict": verdict(runs),
        "sections": sections,
    }
    return render(request, "runs/compare.jinja", context)


def _in_print(runs: list[Run]) -> InPrint:
    headings = {"field": "", **{str(run.id): f"Run {number}" for number, run in enumerate(runs, start=1)}}
    findings = verdict(runs) or " ".join(["These runs are not comparable.", *map(str, differences(runs))])
    credits = [credit_line(run.source.credit, run.source.licence) for run in runs]
    return InPrint(compare_url(*(run.id for run in runs)), headings, [findings, *credits])


def _why_no_run(reference: str) -> str:
    try:
        find_run(reference)
    except Http404 as cause:
        return str(cause)
    return ""
