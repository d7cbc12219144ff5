"""Where one implementation of a source beats that source's baseline, by family and host."""

import statistics
from collections import Counter, defaultdict
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from kernelindex.lib.web.formats import download
from runs.models import Run, Source
from runs.pages.charts import LogScale
from runs.policy.ranking import DRIFT_PERCENT

NEWEST_RUNS = 3000
_CHALLENGERS_OFFERED = 8
_EVEN = 1 + DRIFT_PERCENT / 100


class Mark(NamedTuple):
    run: UUID
    challenger: str
    operation: str
    family: str
    host: str
    speed_up: float


@require_safe
def speed_ups(request: HttpRequest, slug: str) -> HttpResponse:
    source = Source.objects.filter(slug=slug).first()
    if source is None:
        raise Http404("This catalog has no run from such a source.")
    everyone, baselines, is_cut = _marks(source)
    challengers = Counter(mark.challenger for mark in everyone).most_common(_CHALLENGERS_OFFERED)
    challenger = request.GET.get("implementation") or next((title for title, _ in challengers), "")
    marks = [mark for mark in everyone if mark.challenger == challenger]
    if "format" in request.GET:
        rows = [(*mark[1:5], round(mark.speed_up, 4), f"{settings.SITE_URL}/runs/{mark.run}") for mark in marks]
        return download(f"{slug}-speed-ups", request.GET["format"], [*Mark._fields[1:], "url"], rows)
    context: dict[str, Any] = {"source": source, "challengers": challengers, "challenger": challenger}
    if marks:
        scale = LogScale.around([1, *(mark.speed_up for mark in marks)])
        context |= {
            "baselines": baselines,
            "newest": NEWEST_RUNS if is_cut else None,
            "even": scale.percent(1),
            "ticks": [(scale.percent(tick), f"{tick:g}×") for tick in scale.ticks()],
            "overall": _summary("", marks, scale),
            "hosts": [(_summary(host, own, scale), _families(own, scale)) for host, own in _by("host", marks)],
        }
    return render(request, "runs/speed_ups.html", context)


def _marks(source: Source) -> tuple[list[Mark], list[str], bool]:
    names = (
        "id",
        "implementation__title",
        "operation__title",
        "operation__family",
        "group__environment__gpu",
        "machine",
    )
    ranked = Run.objects.filter(source=source, rank__isnull=False).order_by("-id")
    rows = list(ranked.values_list(*names, "latency_ns", "group__baseline_ns", "group__baseline_id")[:NEWEST_RUNS])
    marks, baselines = [], set()
    for key, title, operation, family, gpu, machine, latency_ns, baseline_ns, baseline in rows:
        if key == baseline:
            baselines.add(title)
        elif baseline_ns:
            marks.append(
                Mark(key, title, operation, family, f"{gpu} at {machine}" if machine else gpu, baseline_ns / latency_ns)
            )
    return marks, sorted(baselines)[:4], len(rows) == NEWEST_RUNS


def _by(field: str, marks: list[Mark]) -> list[tuple[str, list[Mark]]]:
    parts = defaultdict(list)
    for mark in marks:
        parts[getattr(mark, field)].append(mark)
    return sorted(parts.items())


def _families(marks: list[Mark], scale: LogScale) -> list[dict[str, Any]]:
    return sorted((_summary(family, own, scale) for family, own in _by("family", marks)), key=lambda row: -row["mean"])


def _summary(name: str, marks: list[Mark], scale: LogScale) -> dict[str, Any]:
    mean = statistics.geometric_mean(mark.speed_up for mark in marks)
    return {
        "name": name,
        "count": len(marks),
        "wins": sum(mark.speed_up > _EVEN for mark in marks),
        "losses": sum(mark.speed_up < 1 / _EVEN for mark in marks),
        "mean": mean,
        "mean_at": scale.percent(mean),
        # Spread over the row's height, so that equal figures do not hide each other.
        "marks": [(scale.percent(mark.speed_up), 6 + (9 + 7 * index) % 19, mark) for index, mark in enumerate(marks)],
    }
