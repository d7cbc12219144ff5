"""The list of a project's cases, and the page of one."""

from dataclasses import replace

from django.db.models import Exists, OuterRef, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from kernelindex.lib.web.paging import BadParameter
from kernelindex.lib.web.tables import Column, Format, Table
from runs.display.commits import format_change, own_warnings, short_commit
from runs.manifests.fields import format_instant
from runs.models import Project, Run
from runs.pages import columns
from runs.pages.history.cards import cards_of
from runs.pages.history.charts import MOST_DOTS, history_chart
from runs.queries import table_filters
from runs.queries.case_histories import (
    MOST_COMMITS,
    RECENT_COMMITS,
    CaseHistory,
    cases_of,
    histories_of,
    runs_of,
    warned_runs_of,
)
from runs.queries.lookup import find_project
from runs.queries.project_branches import Branch, Branches, branches_of
from runs.queries.project_history import LEFT_OUT, branch_runs, history_runs
from runs.queries.project_survey import survey_of

_CARDS_PER_PAGE = 24
_MOST_LEFT_OUT = 10
_TICKS = 4
_MINUTE = Format("{:%Y-%m-%d %H:%M}".format, in_file=format_instant, sorts_largest_first=True)
_CHANGE = Format(format_change, in_file=lambda change: round(change, 4))


def case_list(request: HttpRequest, slug: str) -> HttpResponse:
    project, branches = _project_and_branches(request, slug)
    branch = branches.chosen.key
    only = request.GET.get("only")
    if only and only != "changed":
        raise BadParameter("only", "It can be changed, or left out.")
    cases = cases_of(project.slug, branch)
    survey = survey_of(project.slug, branch) if only else None
    table = Table(
        request,
        file_stem="cases",
        rows=cases.filter(history_key__in=survey.keys_with_news) if survey else cases,
        columns=[Column("case", "Case", "history_key", sort="case_order")],
        default_sort="case",
        word_filter=table_filters.CASES,
        unique="history_key",
        other_filters={"only": only} if only else {},
        size=_CARDS_PER_PAGE,
    )
    keys = [run.history_key for run in table.shown.rows]
    histories = survey.histories if survey else histories_of(project.slug, keys, RECENT_COMMITS, branch)
    cards = cards_of([histories[key] for key in keys if key in histories])
    context = {"project": project, "branches": branches, "table": table, "cards": cards}
    return render(request, "runs/history/cases.jinja", context)


def case_page(request: HttpRequest, slug: str, case: str) -> HttpResponse:
    project, branches = _project_and_branches(request, slug)
    branch = branches.chosen.key
    left_out = (
        branch_runs(project.slug, branch).filter(LEFT_OUT, history_key=case).for_lists().order_by("-commit_sent_at")
    )
    history = histories_of(project.slug, [case], MOST_COMMITS, branch).get(case)
    if not history:
        # A run's page links here whatever became of the run.
        if not (runs := list(left_out[:_MOST_LEFT_OUT])):
            raise Http404("This project has sent no results of that case from that branch.")
        context = {"project": project, "branches": branches, "run": runs[0], "history": None, "left_out": runs}
        return render(request, "runs/history/case.jinja", context)
    table = _commits_table(request, project, branches.chosen, history)
    if download := table.as_file():
        return download
    run = runs_of([history.latest])[history.latest.run_id]
    dotted = warned_runs_of([*history.points[-MOST_DOTS:], *(step.point for step in history.steps)])
    is_long = len(history.points) > MOST_DOTS
    context = {
        "project": project,
        "branches": branches,
        "run": run,
        "history": history,
        "is_cut": len(history.points) == MOST_COMMITS,
        "dotted": dotted,
        "most_dots": MOST_DOTS,
        "chart": history_chart(history, run.group.statistic, dotted, last=MOST_DOTS, ticks=_TICKS),
        "long_chart": history_chart(history, run.group.statistic, dotted, ticks=_TICKS) if is_long else None,
        "left_out": list(left_out[:_MOST_LEFT_OUT]),
        "table": table,
    }
    return render(request, "runs/history/case.jinja", context)


def _project_and_branches(request: HttpRequest, slug: str) -> tuple[Project, Branches]:
    project = find_project(slug)
    if not (branches := branches_of(project.slug, request.GET.get("branch", ""))):
        raise Http404("This project has sent no results by commit, so it has no history.")
    return project, branches


def _commits_table(request: HttpRequest, project: Project, branch: Branch, history: CaseHistory) -> Table:
    runs = history_runs(project.slug, branch.key).filter(history_key=history.key)
    published_at = OuterRef("published_at")
    is_later = Q(published_at__gt=published_at) | Q(published_at=published_at, id__gt=OuterRef("id"))
    is_sent_again = Exists(runs.filter(is_later, commit_sent_at=OuterRef("commit_sent_at")))
    changes = {step.point.run_id: step.change.size for step in history.steps}
    shown = [
        Column("short_commit", "Commit", lambda run: short_commit(run.commit), link=Run.get_absolute_url),
        Column("sent", "First sent (UTC)", "commit_sent_at", _MINUTE, sort="commit_sent_at", is_wide=True),
        replace(columns.RESULT, tags=own_warnings, note=columns.peak_memory),
        Column("change", "Real change", lambda run: changes.get(run.id), _CHANGE),
        *columns.IN_FILES,
    ]
    rows = runs.filter(~is_sent_again).for_lists()
    return Table(request, f"case-{history.key}", rows, shown, "-sent", table_filters.COMMITS, fragment="commits")
