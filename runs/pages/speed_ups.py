"""Where one implementation of a source beats that source's baseline, by family and host."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.db.keyed import Among, KeyedQuery
from kernelindex.lib.web.charts import Axis, Dot, Look, Series, scattered
from kernelindex.lib.web.formats import download
from kernelindex.lib.web.latex import InPrint, credit_line
from kernelindex.lib.web.links import path_to, url_to
from runs.catalog_facts import until_next_write
from runs.display.formatting import format_ratio
from runs.display.warnings import COLUMNS, RunWarning, warnings_of
from runs.models import Run, Source
from runs.models.run_queries import RunQuerySet
from runs.policy.ranking import DRIFT_PERCENT

NEWEST_RUNS = 3000
_CHALLENGERS_OFFERED = 8
_BASELINES_NAMED = 4
_EVEN = 1 + DRIFT_PERCENT / 100
_PRINTED = {
    "operation": "Operation",
    "challenger": "Implementation",
    "workload": "Workload",
    "host": "Host",
    "speed_up": "Speed-up",
    "warnings": "Warnings",
}


class Mark(NamedTuple):
    run: UUID
    challenger: str
    operation: str
    family: str
    host: str
    workload: str
    speed_up: float
    warnings: list[RunWarning]


@dataclass
class Summary:
    name: str
    # The largest speed-up first.
    marks: list[Mark]

    @property
    def largest_win(self) -> Mark | None:
        return self.marks[0] if self.wins else None

    @property
    def largest_loss(self) -> Mark | None:
        return self.marks[-1] if self.losses else None

    @property
    def wins(self) -> int:
        return sum(mark.speed_up > _EVEN for mark in self.marks)

    @property
    def losses(self) -> int:
        return sum(mark.speed_up < 1 / _EVEN for mark in self.marks)

    @cached_property
    def mean(self) -> float:
        return statistics.geometric_mean(mark.speed_up for mark in self.marks)

    @property
    def series(self) -> list[Series]:
        """The faster runs and the slower."""
        dots = [_dot(mark, index) for index, mark in enumerate(self.marks)]
        return [
            Series("", [dot for dot in dots if dot.x >= 1], Look(0)),
            Series("", [dot for dot in dots if dot.x < 1], Look(1)),
        ]

    def by(self, field: str) -> list["Summary"]:
        parts = defaultdict(list)
        for mark in self.marks:
            parts[getattr(mark, field)].append(mark)
        return [Summary(name, marks) for name, marks in sorted(parts.items())]


def speed_ups(request: HttpRequest, slug: str) -> HttpResponse:
    source = Source.objects.filter(slug=slug).first()
    if source is None:
        raise Http404("This catalog has no run from such a source.")
    all_marks, baselines, is_cut = _marks(source.slug)
    challengers = Counter(mark.challenger for mark in all_marks).most_common(_CHALLENGERS_OFFERED)
    challenger = request.GET.get("implementation") or next((title for title, _ in challengers), "")
    marks = sorted((mark for mark in all_marks if mark.challenger == challenger), key=lambda mark: -mark.speed_up)
    if "format" in request.GET:
        names = ["challenger", "operation", "family", "host", "speed_up", "url", "workload", "warnings"]
        notes = [f"Against: {', '.join(sorted(baselines)[:_BASELINES_NAMED])}."] if baselines else []
        notes.append(credit_line(source.credit, source.licence))
        in_print = InPrint(request.get_full_path(), _PRINTED, notes, details=("workload", "warnings"))
        return download(f"{slug}-speed-ups", request.GET["format"], names, list(map(_in_file, marks)), in_print)
    context = {
        "source": source,
        "challengers": challengers,
        "challenger": challenger,
        "baselines": sorted(baselines)[:_BASELINES_NAMED],
        "newest": NEWEST_RUNS if is_cut else None,
        "axis": Axis.log("Speed-up", [1, *(mark.speed_up for mark in marks)], "{:g}×".format),
        "overall": Summary(challenger, marks),
    }
    return render(request, "runs/speed_ups.jinja", context)


def _dot(mark: Mark, index: int) -> Dot:
    label = " · ".join([f"{mark.operation}: {format_ratio(mark.speed_up)}", *(each.label for each in mark.warnings)])
    return Dot(mark.speed_up, scattered(index), label, path_to("run", mark.run))


def _in_file(mark: Mark) -> list[object]:
    names = [mark.challenger, mark.operation, mark.family, mark.host]
    warnings = ". ".join(map(str, mark.warnings))
    return [*names, round(mark.speed_up, 4), url_to("run", mark.run), mark.workload, warnings]


def _with_names() -> RunQuerySet:
    related = Run.objects.select_related("operation", "implementation", "group__environment", "group__workload")
    names = ("implementation__title", "group__environment__gpu", "group__workload__label", "machine")
    of_operation = ("operation__title", "operation__family", "operation__history_json")
    figures = ("rank", "figure", "metric_code", "group__baseline_figure")
    return related.only(*names, *of_operation, *figures, *COLUMNS)


_NEWEST_FIRST = KeyedQuery(lambda: _with_names().filter(Among("id")).order_by("-id"))


@until_next_write
def _marks(source: str) -> tuple[list[Mark], set[str], bool]:
    """With the baselines' titles, and whether older runs were left out."""
    ranked = Run.objects.filter(source=source, rank__isnull=False).order_by("-id")
    newest = list(ranked.values_list("id", "group__baseline_id", "implementation__title")[:NEWEST_RUNS])
    baselines = {title for run_id, baseline_id, title in newest if run_id == baseline_id}
    challengers = [run_id for run_id, baseline_id, _ in newest if baseline_id not in (None, run_id)]
    marks = []
    for run in _NEWEST_FIRST(challengers):
        if run.speed_up and run.may_lead:
            names = (run.implementation.title, run.operation.title, run.operation.family, run.where)
            marks.append(Mark(run.id, *names, run.group.workload.label, run.speed_up, warnings_of(run)))
    return marks, baselines, len(newest) == NEWEST_RUNS
