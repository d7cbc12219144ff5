"""Runs side by side. Only runs of one comparison group get a verdict."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from kernelindex.lib.web.formats import download
from runs.models import Run
from runs.queries.comparison import MAX_RUNS, differences, side_by_side, verdict
from runs.queries.lookup import find_run, find_runs
from runs.queries.source_diff import diff_sources


@require_safe
def compare_page(request: HttpRequest) -> HttpResponse:
    # People paste a whole permalink as often as an id.
    references = [text.strip().rstrip("/").rsplit("/", 1)[-1] for text in request.GET.getlist("run") if text.strip()]
    if len(references) > MAX_RUNS:
        return render(
            request,
            "runs/compare_form.html",
            {"error": f"Compare at most {MAX_RUNS} runs at once."},
            status=400,
        )
    found = find_runs(references, Run.objects.with_manifests().with_files())
    runs = list({(run := known or find_run(text)).id: run for text, known in found.items()}.values())
    if len(runs) < 2:
        return render(request, "runs/compare_form.html", {"first": runs[0] if runs else None})
    sections = side_by_side(runs)
    if "format" in request.GET:
        lines: list[tuple[str | None, ...]] = [("Run", "implementation", *(run.implementation.title for run in runs))]
        lines += [(title, row.name, *row.values) for title, rows in sections for row in rows]
        return download(
            "comparison", request.GET["format"], ["section", "field", *(str(run.id) for run in runs)], lines
        )
    context = {
        "runs": runs,
        "has_room": len(runs) < MAX_RUNS,
        "columns": [(run, urlencode([("run", other.id) for other in runs if other != run])) for run in runs],
        "diffs": [diff_sources(runs[0], other) for other in runs[1:]],
        "differences": differences(runs),
        "verdict": verdict(runs),
        "sections": sections,
    }
    return render(request, "runs/compare.html", context)
