"""Implementations, and the projects that they belong to."""

from dataclasses import replace

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.display.install_commands import install_command
from runs.models import Implementation, Project, Run
from runs.models.index import totals_of
from runs.pages import columns
from runs.pages.highlighting import highlight
from runs.pages.tables import Column, Table, address_column
from runs.queries.lookup import find_implementation, find_project
from runs.queries.totals import devices_of, with_totals


def _implementations_table(request: HttpRequest, implementations: QuerySet[Implementation]) -> Table:
    shown = [
        Column("implementation", "Implementation", "title", sort="slug", link=Implementation.get_absolute_url),
        Column("operation", "Operation", "revision.operation.title", link=lambda row: row.revision.get_absolute_url()),
        Column("variant", "Variant", "revision.variant", is_wide=True),
        Column("revision", "Revision", "manifest.revision", is_wide=True),
        address_column(Implementation.get_absolute_url),
    ]
    rows = implementations.listed().select_related("revision__operation").defer("revision__spec", "revision__metadata")  # type: ignore[attr-defined]
    return Table(request, "implementations", rows, shown, "implementation", ["title", "slug"], unique="slug")


@require_safe
def implementation_list(request: HttpRequest) -> HttpResponse:
    return _implementations_table(request, Implementation.objects.all()).respond("runs/implementations.html", {})


@require_safe
def implementation_page(request: HttpRequest, slug: str) -> HttpResponse:
    implementation = find_implementation(slug)
    shown = [
        replace(columns.WORKLOAD, link=Run.get_absolute_url, is_detail=False, sort="group__workload__sort_key"),
        replace(columns.GPU, sort="device_id"),
        columns.LATENCY,
        columns.RANK,
        columns.SPEED_UP,
        columns.OBSERVED,
        *columns.IN_FILES,
    ]
    runs = Run.objects.listed().filter(implementation=implementation).for_lists()
    table = Table(
        request, implementation.slug, runs, shown, "workload", ["group__workload__label", "group__environment__gpu"]
    )
    file, spec = implementation.source_file, implementation.manifest.spec
    context = {
        "implementation": implementation,
        "spec": spec,
        "install": install_command(implementation),
        "listing": highlight(file.text, spec.callable.language) if file and file.is_available else None,
    }
    return table.respond("runs/implementation.html", context)


@require_safe
def project_list(request: HttpRequest) -> HttpResponse:
    shown = [
        Column("project", "Project", "name", sort="slug", link=Project.get_absolute_url),
        Column("operations", "Operations", "operations", "count", sort="operations"),
        Column("runs", "Runs", "runs", "count", sort="runs"),
        Column("leads", "Groups led", "groups", "count", sort="groups"),
        address_column(Project.get_absolute_url),
    ]
    table = Table(request, "projects", with_totals(Project.objects.all(), "project"), shown, "-runs", ["name"])
    return table.respond("runs/projects.html", {})


@require_safe
def project_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = find_project(slug)
    context = {
        "project": project,
        "totals": totals_of(f"project:{project.slug}"),
        "devices": devices_of("project", project.slug),
    }
    return _implementations_table(request, project.implementations.all()).respond("runs/project.html", context)
