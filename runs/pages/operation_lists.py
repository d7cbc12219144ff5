"""The list of operations, and that of one operation's groups."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict

from kernelindex.lib.web.tables import COUNT, Column, Table, address_column
from runs.models import Operation, Run, Source
from runs.models.index import totals_by_value
from runs.pages import columns
from runs.pages.long_tables import table_by_workload
from runs.pages.operations import group_terms_in
from runs.queries import table_filters
from runs.queries.filters import OperationFilter, filtered, in_words
from runs.queries.lookup import find_operation
from runs.queries.totals import largest
from runs.search.index import retrieval


def families() -> list[tuple[str, int]]:
    counts = [(family, term.operations) for family, term in totals_by_value("family").items()]
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))


def warning_on(operation: Operation) -> str:
    return f"Warning: {operation.warning.reason}" if operation.warning else ""


def operations_table(
    request: HttpRequest, operations: QuerySet[Operation], order: str = "operation", **carried: str
) -> Table:
    """`carried` goes into each row's link, and chooses the group that it opens."""
    query = urlencode({name: value for name, value in carried.items() if value})

    def address(operation: Any) -> str:
        return f"{operation.get_absolute_url()}?{query}".rstrip("?")

    shown = [
        Column("operation", "Operation", "title", sort="sort_key", link=address),
        Column("reference", "Reference", "reference", is_wide=True),
        Column("family", "Family", "family", is_wide=True),
        Column("groups", "Groups", "group_count", COUNT, is_wide=True),
        Column("runs", "Runs", "run_count", COUNT, sort="run_count"),
        address_column(address),
        Column("warning", "Warning", warning_on, is_detail=True),
    ]
    return Table(request, "operations", operations, shown, order, table_filters.OPERATIONS)


def operation_list(request: HttpRequest) -> HttpResponse:
    operations = filtered(OperationFilter, request.GET, Operation.objects.listed())
    table = operations_table(request, operations, **_choice_of_group(request.GET))
    table.other_filters = in_words(OperationFilter, request.GET)
    return table.respond("runs/operations.jinja", families=families(), sources=largest(Source.objects.all(), "source"))


def _choice_of_group(asked: QueryDict) -> dict[str, str]:
    """The list's filters as parameters of an operation's page, so that it opens on the same GPU, pass and dtype."""
    tag, source = asked.get("tag", "").strip(), asked.get("source", "").strip()
    texts = [asked.get("q", ""), tag if tag.partition(":")[0] in retrieval.TERM_COLUMNS else ""]
    search = " ".join(filter(None, [*texts, f"source:{source}" if source else ""]))
    gpu = tag.removeprefix("device:") if tag.startswith("device:") else ""
    return {"gpu": gpu, "q": search if group_terms_in(search) else ""}


def group_list(request: HttpRequest, slug: str) -> HttpResponse:
    """The leader of each group. Rows are of different groups, so they sort by share of the floor, not by speed."""
    operation = find_operation(slug)
    leaders = Run.objects.filter(operation=operation, position=1)
    shown = [
        Column("workload", "Workload", "group.workload.label", sort="group__workload__sort_key", link=_group_address),
        replace(columns.GPU, sort="device_id"),
        Column("fastest", "Fastest", lambda run: run.implementation.title if run.may_lead else "none", is_wide=True),
        columns.RESULT,
        columns.SPEED_UP,
        replace(columns.SHARE, is_wide=True),
        Column("runs", "Runs", "group.listed_count", COUNT, sort="group__listed_count", is_wide=True),
        *columns.IN_FILES,
    ]
    words = table_filters.LEADERS_OF_GROUPS
    table = table_by_workload(request, f"{slug}-cases", leaders, operation.group_count, shown, words)
    return table.respond("runs/operation/groups.jinja", operation=operation)


def _group_address(run: Run) -> str:
    return run.group.get_absolute_url()
