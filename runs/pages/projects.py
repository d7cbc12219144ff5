from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.web.tables import COUNT, Column, Table, address_column
from runs.models import Project
from runs.models.index import totals_of
from runs.models.manifests import submitter_name
from runs.pages.history.overview import overview_of
from runs.pages.implementations import implementations_table
from runs.queries import table_filters
from runs.queries.lookup import find_project
from runs.queries.totals import devices_of, sources_of_project, with_totals
from runs.sections import PROJECT_SECTIONS

_COLUMNS = [
    Column("project", "Project", "name", sort="lower_name", link=Project.get_absolute_url),
    Column("operations", "Operations", "operations", COUNT, sort="operations"),
    Column("runs", "Runs", "runs", COUNT, sort="runs"),
    Column("leads", "Groups led", "groups", COUNT, sort="groups"),
    Column("submitted_by", "Submitted by", "submitter", is_wide=True),
    address_column(Project.get_absolute_url),
]


def project_list(request: HttpRequest) -> HttpResponse:
    projects = with_totals(Project.objects.annotate(submitter=submitter_name(), lower_name=Lower("name")), "project")
    table = Table(request, "projects", projects, _COLUMNS, "-runs", table_filters.PROJECTS)
    return table.respond("runs/projects.jinja")


def project_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = find_project(slug)
    table = implementations_table(request, project.implementations.all())
    if download := table.as_file():
        return download
    if overview := overview_of(project.slug, request.GET.get("branch", "")):
        table.fragment = "implementations"
    context = {
        "project": project,
        "overview": overview,
        "table": table,
        "totals": totals_of(f"project:{project.slug}"),
        "devices": devices_of("project", project.slug),
        "sources": sources_of_project(project.slug),
        "sections": [(section.template, section.context(request, project)) for section in PROJECT_SECTIONS],
    }
    return render(request, "runs/project.jinja", context)
