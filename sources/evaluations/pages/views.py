from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.web.paging import BadParameter
from kernelindex.lib.web.tables import ROWS_PER_PAGE, Column, Table
from runs.catalog.transactions import snapshot
from runs.models import Run
from runs.pages import columns
from runs.pages.downloads import citation_file
from runs.queries import table_filters
from sources.evaluations.pages import cited
from sources.evaluations.pages.citation import citation_of, figures_digest
from sources.evaluations.pages.files import as_file
from sources.evaluations.pages.listing import listed_headings, listed_rows
from sources.evaluations.pages.shown import ShownEvaluation, heading_or_404
from sources.evaluations.problems import problem_numbers
from sources.leaderboards.chart import chart_of
from sources.leaderboards.measures import LEAST_SPEED_UP
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES

_RUN_COLUMNS = [
    columns.OPERATION,
    columns.IMPLEMENTATION,
    columns.RESULT,
    columns.SPEED_UP,
    columns.OBSERVED,
    Column("problem", "", "operation.reference"),
    *columns.IN_FILES,
]


def evaluation_list(request: HttpRequest) -> HttpResponse:
    level = _number(request, "level", len(LEVEL_SIZES))
    with snapshot():
        page = Paginator(listed_headings(level), ROWS_PER_PAGE).get_page(request.GET.get("page"))
        rows = listed_rows(list(page))
    context = {"page": page, "rows": rows, "level": level, "levels": LEVEL_SIZES}
    return render(request, "sources/evaluations/list.jinja", context)


def evaluation_page(request: HttpRequest, slug: str) -> HttpResponse:
    shown = ShownEvaluation.find(slug)
    scored = shown.scored
    if "format" in request.GET:
        if not scored:
            raise Http404("This evaluation has no figures now. Its page says what became of it.")
        return as_file(shown, scored, request.GET["format"])
    cited_digest = request.GET.get("figures")
    context = {
        "shown": shown,
        "scored": scored,
        "curve": chart_of(scored.board, [scored.entry]) if scored else None,
        "citation": citation_of(shown),
        "citable": cited.table_of(shown),
        "is_from_citation": bool(cited_digest),
        "is_as_cited": bool(cited_digest) and cited_digest == figures_digest(shown),
        "LEAST_SPEED_UP": LEAST_SPEED_UP,
    }
    return render(request, "sources/evaluations/page.jinja", context)


def evaluation_citation(request: HttpRequest, slug: str, extension: str) -> HttpResponse:
    return citation_file(citation_of(ShownEvaluation.find(slug)), extension)


def evaluation_runs(request: HttpRequest, slug: str) -> HttpResponse:
    """Every sample of every file, the superseded and retracted ones too."""
    heading = heading_or_404(slug)
    level, runs, filters = heading.identity.level, Run.objects.filter(heading.condition), {}
    if problem := _number(request, "problem", LEVEL_SIZES[level]):
        pages = [page for page, (_, number) in problem_numbers(level).items() if number == problem]
        runs, filters = runs.filter(operation__in=pages), {"problem": f"problem {problem}"}
    table = Table(request, slug, runs.for_lists(), _RUN_COLUMNS, "-observed", table_filters.RUNS, other_filters=filters)
    return table.respond("sources/evaluations/runs.jinja", evaluation=heading)


def _number(request: HttpRequest, name: str, most: int) -> int | None:
    text = request.GET.get(name)
    if text and text not in map(str, range(1, most + 1)):
        raise BadParameter(name, f"Give a number from 1 to {most}.")
    return int(text) if text else None
