"""Lists of operations, and of one operation's groups."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.models import Operation, Run
from runs.models.index import totals_by_value
from runs.pages import columns
from runs.pages.tables import Column, Table, address_column
from runs.queries.filters import OperationFilter, RunFilter, filtered, of_operations_named
from runs.queries.lookup import find_operation


def families() -> list[tuple[str, int]]:
    counts = [(family, term.operations) for family, term in totals_by_value("family").items()]
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))


def operations_table(request: HttpRequest, operations: QuerySet[Operation], query: str = "") -> Table:
    def address(operation: Any) -> str:
        return f"{operation.get_absolute_url()}{query}"

    shown = [
        Column("operation", "Operation", "title", sort="sort_key", link=address),
        Column("reference", "Reference", "reference", is_wide=True),
        Column("family", "Family", "family", is_wide=True),
        Column("groups", "Groups", "group_count", "count", is_wide=True),
        Column("runs", "Runs", "run_count", "count", sort="run_count"),
        address_column(address),
    ]
    return Table(request, "operations", operations, shown, "operation", ["title", "reference", "family"])


@require_safe
def operation_list(request: HttpRequest) -> HttpResponse:
    operations = filtered(OperationFilter, request.GET, Operation.objects.listed())
    return operations_table(request, operations).respond("runs/operations.html", {"families": families()})


@require_safe
def case_list(request: HttpRequest, slug: str) -> HttpResponse:
    """The leader of each group. Rows are different cases, so they cannot be sorted by speed."""
    operation = find_operation(slug)
    leaders = Run.objects.filter(operation=operation, position=1).for_lists()
    shown = [
        Column("workload", "Workload", "group.workload.label", sort="group__workload__sort_key", link=_group_address),
        replace(columns.GPU, sort="device_id"),
        Column("fastest", "Fastest", lambda run: run.implementation.title if run.rank else "none ranked", is_wide=True),
        columns.LATENCY,
        columns.SPEED_UP,
        Column("runs", "Runs", "group.listed_count", "count", sort="group__listed_count", is_wide=True),
        *columns.IN_FILES,
    ]
    searched = ["group__workload__label", "group__environment__gpu", "implementation__title"]
    table = Table(request, f"{slug}-cases", leaders, shown, "workload", searched)
    return table.respond("runs/operation/cases.html", {"operation": operation})


@require_safe
def run_list(request: HttpRequest) -> HttpResponse:
    runs = filtered(RunFilter, request.GET, Run.objects.listed()).for_lists()
    shown = [columns.OPERATION, columns.IMPLEMENTATION, columns.GPU, columns.LATENCY, columns.RANK, columns.OBSERVED]
    table = Table(request, "runs", runs, [*shown, columns.WORKLOAD, *columns.IN_FILES], "-observed")
    table.narrow = of_operations_named
    return table.respond("runs/runs.html", {})


def _group_address(run: Run) -> str:
    return run.group.get_absolute_url()
