from dataclasses import replace

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from kernelindex.lib.web.tables import Column, Table, address_column
from runs.display.getting_code.directions import directions_to
from runs.models import Implementation, Project, Run
from runs.pages import columns
from runs.pages.highlighting import listing_of
from runs.pages.long_tables import MOST_OFFERED_SORTED, table_by_workload
from runs.queries import table_filters
from runs.queries.lookup import find_implementation
from runs.queries.newest_runs import count_up_to
from runs.queries.totals import largest


def _operation_address(implementation: Implementation) -> str:
    """Of the pass that it computes."""
    return f"{implementation.revision.get_absolute_url()}?revision={implementation.revision_id}"


def implementations_table(request: HttpRequest, implementations: QuerySet[Implementation]) -> Table:
    shown = [
        Column("implementation", "Implementation", "title", sort="sort_key", link=Implementation.get_absolute_url),
        Column("operation", "Operation", "revision.operation.title", link=_operation_address),
        Column("variant", "Variant", "revision.variant", is_wide=True),
        Column("revision", "Revision", "version", is_wide=True),
        address_column(Implementation.get_absolute_url),
    ]
    rows = implementations.listed().select_related("revision__operation").defer("revision__spec", "revision__metadata")  # type: ignore[attr-defined]
    return Table(
        request, "implementations", rows, shown, "implementation", table_filters.IMPLEMENTATIONS, unique="slug"
    )


def implementation_list(request: HttpRequest) -> HttpResponse:
    table = implementations_table(request, Implementation.objects.all())
    return table.respond("runs/implementations.jinja", projects=largest(Project.objects.all(), "project"))


def implementation_page(request: HttpRequest, slug: str) -> HttpResponse:
    implementation = find_implementation(slug)
    shown = [
        replace(columns.WORKLOAD, link=Run.get_absolute_url, is_detail=False, sort="group__workload__sort_key"),
        replace(columns.GPU, sort="device_id"),
        columns.RESULT,
        columns.RANK,
        columns.SPEED_UP,
        replace(columns.SHARE, is_wide=True),
        columns.OBSERVED,
        *columns.IN_FILES,
    ]
    runs = Run.objects.listed().filter(implementation=implementation)
    count = count_up_to(implementation, MOST_OFFERED_SORTED + 1)
    table = table_by_workload(request, implementation.slug, runs, count, shown, table_filters.RUNS_OF_AN_IMPLEMENTATION)
    return table.respond(
        "runs/implementation.jinja",
        implementation=implementation,
        operation_address=_operation_address(implementation),
        directions=directions_to(implementation, implementation.revision.manifest, is_own_page=True),
        listing=listing_of(implementation.source_file, implementation.manifest.spec.callable.language),
    )
