"""Runs and operations: nothing can be edited, only added to their public history."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html_join

from accounts.admin_tools import ReadOnlyAdmin, reasoned_action
from accounts.models import User
from attestations.moderation import mark_operations, mark_runs
from runs.display.formatting import format_latency
from runs.manifests.provenance import Event, EventKind
from runs.models import Operation, Run
from runs.policy.states import would_change
from runs.queries.filters import OperationFilter, filtered

_OPERATIONS = 20
_PUBLIC = "This goes into the public history. A warning shows it word for word."


def _event_action(kind: EventKind, label: str, mark: Any = mark_runs, permission: str = "runs.moderate_run") -> Any:
    return reasoned_action(
        kind,
        label,
        lambda actor, rows, reason: mark(actor, list(rows.values_list("pk", flat=True)), reason, kind),
        permission=permission,
        audience=_PUBLIC,
    )


def _mark_impossible_runs(actor: User, run_ids: list[object], reason: str, kind: EventKind) -> int:
    impossible = set(Run.objects.filter(faster_than_possible=True).values_list("id", flat=True))
    return mark_runs(actor, [key for key in run_ids if key in impossible], reason, kind)


class ReviewFilter(admin.SimpleListFilter):
    title = parameter_name = "review"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("held", "Held for review")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.held_for_review() if self.value() else queryset


class HistoryAdmin(ReadOnlyAdmin):
    def applies(self, action: str, row: Any) -> bool:
        return would_change(row.history, Event.model_construct(kind=action, at=timezone.now(), reason=""))  # type: ignore[arg-type]

    def public_history(self, row: Run | Operation) -> str:
        lines = ((event.at.date(), event.kind, event.reason) for event in row.history)
        return format_html_join("", "<div>{} · {}: {}</div>", lines) or "Nothing yet"


@admin.register(Run)
class RunAdmin(HistoryAdmin):
    list_display = ["title", "gpu", "latency", "rank", "state"]
    fields = [*list_display, "workload", "evidence", "status", "external_id", "digest", "public_history"]
    list_filter = [ReviewFilter, "is_retracted", "is_disputed", "is_withheld", "source"]
    search_fields = ["external_id"]
    search_help_text = f"A run's id, digest or external id; or words, for the runs of up to {_OPERATIONS} operations."
    ordering = ["-id"]
    actions = [
        _event_action("disputed", "Mark as disputed"),
        _event_action("dispute_closed", "Close the dispute"),
        _event_action("retracted", "Retract"),
        _event_action("restored", "Restore"),
        _event_action("withheld", "Withhold source text and artifacts"),
        _event_action("released", "Show source text and artifacts again"),
        _event_action("warned", "Put up a warning"),
        _event_action("warning_removed", "Take down the warning"),
        _event_action("cleared", "Clear for ranking", _mark_impossible_runs),
        _event_action("held_again", "Hold for review again"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return Run.objects.for_tables().select_related("operation")

    def applies(self, action: str, row: Run) -> bool:
        return row.is_held if action == "cleared" else super().applies(action, row)

    def describe(self, row: Run) -> str:
        return f"{self.title(row)} · {self.gpu(row)} · {self.workload(row)}"

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        named = queryset.named(search_term.rsplit("/", 1)[-1])
        if not search_term.strip():
            return queryset, False
        for exact in (named, queryset.filter(external_id=search_term.strip())):
            if exact.exists():
                return exact, False
        operations = filtered(OperationFilter, {"q": search_term[:200]}, Operation.objects.all())
        titled = Operation.objects.filter(run_count=0, title__icontains=search_term.strip())
        slugs = [slug for found in (operations, titled) for slug in found.values_list("slug", flat=True)[:_OPERATIONS]]
        return queryset.filter(operation__in=slugs), False

    @admin.display(description="run")
    def title(self, run: Run) -> str:
        return f"{run.operation.title} · {run.implementation.title}"

    @admin.display(description="GPU")
    def gpu(self, run: Run) -> str:
        return run.group.environment.gpu

    def workload(self, run: Run) -> str:
        return run.group.workload.label

    def latency(self, run: Run) -> str | None:
        return format_latency(run.latency_ns) if run.latency_ns else None

    def state(self, run: Run) -> str:
        in_force = (run.retraction, run.dispute, run.withholding, run.warning, run.vanishing)
        others = ["superseded"] * bool(run.superseded_by) + ["held for review"] * run.is_held
        return ", ".join([event.kind for event in in_force if event] + others)


@admin.register(Operation)
class OperationAdmin(HistoryAdmin):
    list_display = ["title", "reference", "family", "current_warning"]
    fields = [*list_display, "public_history"]
    search_fields = ["title", "reference", "slug"]
    ordering = ["sort_key"]
    actions = [
        _event_action("warned", "Put up a warning", mark_operations, "runs.warn_operation"),
        _event_action("warning_removed", "Take down the warning", mark_operations, "runs.warn_operation"),
    ]

    def current_warning(self, operation: Operation) -> str | None:
        return operation.warning.reason if operation.warning else None
