"""A run's figure and evidence level as an image, for a README."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from runs.display.formatting import format_latency
from runs.models import Run
from runs.queries.lookup import find_run

_PIXELS_PER_CHARACTER = 6.4
_PADDING = 7


@require_safe
def badge(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_run(reference, Run.objects.for_tables())
    gpu = "".join(filter(str.isprintable, run.group.environment.gpu.removeprefix("NVIDIA ")))[:40]
    text, colour = _standing(run, gpu)
    parts, left = [], 0
    for words, fill in (("KernelIndex", "#444b55"), (text, colour)):
        length = round(len(words) * _PIXELS_PER_CHARACTER)
        parts.append({"text": words, "fill": fill, "x": left, "text_x": left + _PADDING, "length": length})
        left += length + 2 * _PADDING
    context = {"parts": parts, "width": left, "label": f"KernelIndex: {text}"}
    response = render(request, "runs/badge.svg", context, content_type="image/svg+xml")
    # Sites that show a README keep its images, and a retraction must still get through.
    response["Cache-Control"] = "no-cache"
    return response


def _standing(run: Run, gpu: str) -> tuple[str, str]:
    if run.is_retracted:
        return "retracted", "#ac2020"
    if not run.latency_ns or run.status != "passed":
        return run.status.replace("_", " "), "#ac2020"
    figure = f"{format_latency(run.latency_ns)} on {gpu}"
    doubts = {"superseded": run.superseded_by, "held for review": run.is_held, "disputed": run.is_disputed}
    if doubt := next((word for word, holds in doubts.items() if holds), None):
        return f"{figure} · {doubt}", "#7a4d00"
    return (
        f"{figure} · #{run.rank} of {run.group.ranked_count} · {run.evidence}",
        "#17663a" if run.confirmed_at else "#1f56c4",
    )
