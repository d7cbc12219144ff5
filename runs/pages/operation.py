from collections import defaultdict
from typing import Any

from django.db.models import Min
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from runs.models import ComparisonGroup, Operation, Run
from runs.pages import columns
from runs.pages.charts import sweep_chart
from runs.pages.highlighting import highlight
from runs.pages.standings import standings
from runs.pages.tables import Column, Table
from runs.queries.lookup import find_operation
from runs.queries.operation_groups import Case, Cases, short_labels
from runs.queries.sweeps import sweep_through

# So few other groups are shown whole.
_FEW = 3
_RUNS_OF_OTHERS = 5
_RECORDS_SHOWN = 10
_REVISIONS_SHOWN = 10
_GROUP_COLUMNS = [
    Column("rank", "Rank", "rank", sort="position"),
    Column("implementation", "Implementation", "implementation.title", sort="implementation__title"),
    columns.LATENCY,
    Column("min_ns", "", "min_ns"),
    Column("max_ns", "", "max_ns"),
    Column("p20_ns", "", "p20_ns"),
    Column("p80_ns", "", "p80_ns"),
    columns.SPEED_UP,
    columns.OPERATION,
    columns.WORKLOAD,
    columns.GPU,
    columns.OBSERVED,
    *columns.IN_FILES,
]


@require_safe
def operation_page(request: HttpRequest, slug: str) -> HttpResponse:
    operation, asked = find_operation(slug), request.GET
    cases = Cases.of(operation)
    case = cases.choose(key=asked.get("group"), device=asked.get("gpu"), workload=asked.get("workload"))
    if case is None:
        if cases.listed or "group" in asked:
            raise Http404("This operation has no such comparison group.")
        return render(request, "runs/operation/page.html", {"operation": operation})
    runs = Run.objects.filter(group=case.key, position__isnull=False).for_lists()
    table = Table(request, slug, runs, _GROUP_COLUMNS, "rank", ["implementation__title"], unique="position")
    if file := table.as_file():
        return file
    related = ("environment", "workload__revision__reference_file")
    group = ComparisonGroup.objects.select_related(*related).get(key=case.key)
    sweep, problem = sweep_through(case, cases), group.workload.revision.reference_file
    records = Run.objects.records().filter(group=group).for_tables().few_newest_first()
    context = {
        "operation": operation,
        "group": group,
        "pickers": _pickers(case, cases),
        "standings": standings(table.shown.rows),
        "chart": sweep_chart(sweep, case.key) if sweep and sweep.series else None,
        "records": list(records[:_RECORDS_SHOWN]),
        "others": _others(case, cases),
        "revisions": _revisions(operation, cases),
        "listing": highlight(problem.text, "python") if problem and problem.is_available else None,
    }
    return table.respond("runs/operation/page.html", context)


def _pickers(case: Case, cases: Cases) -> dict[str, Any]:
    def options(field: str) -> list[tuple[str, str, bool]]:
        values = sorted({getattr(each, field) for each in cases.listed} - {""})
        return [(value, cases.nearest(case, field, value).key, value == getattr(case, field)) for value in values]

    beside = cases.beside(case)
    labels = short_labels(beside)
    if len(set(labels.values())) < len(labels):
        hosts = Run.objects.filter(group__in=labels, position=1).values_list("group", "machine", "source__name")
        labels |= {key: f"{labels[key]} · {machine or source}" for key, machine, source in hosts}
    return {"gpus": options("gpu"), "passes": options("pass_name"), "workloads": list(labels.items())}


def _others(case: Case, cases: Cases) -> list[tuple[ComparisonGroup, Any]]:
    keys = [each.key for each in cases.listed if each.key != case.key]
    if not 0 < len(keys) <= _FEW:
        return []
    members = defaultdict(list)
    for run in Run.objects.filter(group__in=keys, position__lte=_RUNS_OF_OTHERS).for_lists().in_table_order():
        members[run.group_id].append(run)
    return [(members[key][0].group, standings(members[key])) for key in keys if members[key]]


def _revisions(operation: Operation, cases: Cases) -> list[dict[str, Any]]:
    """The texts that the problem has had, newest first, if it has had several or upstream has moved on."""
    if len({case.revision for case in cases.every}) == 1 or any(case.variant for case in cases.every):
        return []
    runs = Run.objects.filter(operation=operation).values("group__workload__revision")
    found = runs.annotate(first=Min("observed_at"), key=Min("group"), label=Min("group__workload__label"))
    return [{"digest": row["group__workload__revision"], **row} for row in found.order_by("-first")[:_REVISIONS_SHOWN]]
