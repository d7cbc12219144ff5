"""The queue of reports."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.template.loader import render_to_string

from accounts.action_results import ActionResult, decide_each
from accounts.admin_tools import ReadOnlyAdmin, Waiting, reasoned_action
from accounts.models import User
from attestations.models import Report
from attestations.moderation import DECIDE_REPORT, DECISIONS, decide_report
from attestations.outcomes import undoing

_PRIVATE = "The reporter can read this."
_PUBLIC = "The reporter can read this, and it goes into the run's public history."
_TO_AUTHOR = "The reporter and the note's author can read this."


def _decision_action(name: str, label: str, audience: str) -> Any:
    def decide(actor: User, reports: QuerySet[Report], reason: str) -> ActionResult:
        return decide_each(
            reports,
            lambda report: decide_report(actor, report, DECISIONS[name], reason),
            lambda report: f"{report.reference} is still open, and nothing was changed.",
        )

    return reasoned_action(name, label, decide, permission=DECIDE_REPORT, audience=audience)


class StatusFilter(admin.SimpleListFilter):
    """Open reports, unless others are asked for."""

    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("dismissed", "Dismissed"), ("resolved", "Resolved"), ("all", "All")]

    def choices(self, changelist: Any) -> Iterator[Any]:
        default, *others = super().choices(changelist)
        yield from ({**default, "display": "Open"}, *others)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Report]) -> QuerySet[Report]:
        # An action takes the reports that were ticked even if they have just been decided, and says so.
        is_action_on_ticked = request.method == "POST" and request.POST.get("select_across", "0") == "0"
        if self.value() == "all" or is_action_on_ticked:
            return queryset
        return queryset.filter(status=self.value() or Report.Status.OPEN)


@admin.register(Report)
class ReportAdmin(ReadOnlyAdmin):
    change_list_template = "attestations/admin/queue.html"
    fields = [
        "reference",
        "about",
        "reported_note",
        "kind",
        "body",
        "contact",
        "sent_by",
        "created_at",
        "status",
        "outcome",
        "reason",
        "decided_at",
        "since_then",
    ]
    list_filter = [StatusFilter, "kind", "run__source", "created_at"]
    search_fields = ["reference", "body", "run__operation__title"]
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False
    actions = [
        _decision_action("dismiss", "Dismiss", _PRIVATE),
        _decision_action("resolve", "Resolve", _PRIVATE),
        _decision_action("dispute", "Mark the run as disputed", _PUBLIC),
        _decision_action("retract", "Retract the run", _PUBLIC),
        _decision_action("withhold", "Withhold the run's source text and artifacts", _PUBLIC),
        _decision_action("warn", "Put a warning on the run", _PUBLIC),
        _decision_action("hide_note", "Hide the note", _TO_AUTHOR),
        _decision_action("suspend_author", "Hide the note and suspend its author", _TO_AUTHOR),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        # The run whose report has waited longest comes first, with all its reports together.
        alike = Report.objects.filter(run=OuterRef("run"), status=OuterRef("status")).order_by("created_at")
        run = ("operation", "implementation", "source", "group__environment", "group__workload")
        return (
            Report.objects.select_related("reporter", "note__author", *(f"run__{name}" for name in run))
            .alias(waiting_since=Subquery(alike.values("created_at")[:1]))
            .order_by("waiting_since", "run_id", "created_at")
        )

    def applies(self, action: str, row: Report) -> bool:
        return row.status == Report.Status.OPEN and DECISIONS[action].fits(row)

    def details(self, action: str, row: Report) -> str:
        return render_to_string("attestations/admin/report.html", {"report": row, "run": row.run, "note": row.note})

    def waiting(self) -> Iterator[Waiting]:
        yield Waiting("Open reports", Report.objects.filter(status=Report.Status.OPEN))

    def reported_note(self, report: Report) -> str:
        return render_to_string("attestations/admin/note.html", {"note": report.note}) if report.note else "-"

    def since_then(self, report: Report) -> str:
        return undoing(report) or "-"

    def about(self, report: Report) -> str:
        return render_to_string("attestations/admin/run_facts.html", {"run": report.run})

    def sent_by(self, report: Report) -> str:
        return report.reporter.username if report.reporter else "a visitor"
