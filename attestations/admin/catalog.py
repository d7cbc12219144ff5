"""Runs and operations: nothing can be edited, only added to their public history."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.action_results import ActionResult
from accounts.admin_tools import ReadOnlyAdmin, Waiting, reasoned_action
from accounts.models import User
from attestations.admin.dates import DateRangeFilter, ObservedFilter
from attestations.histories import EVENTS, MODERATE_RUN, WARN_OPERATION, moderate_operations, moderate_runs
from runs.display import warnings
from runs.display.figures import figure_of
from runs.manifests.provenance import RERUN_SOURCE, Event, EventKind
from runs.models import Operation, Run
from runs.policy.states import would_change
from runs.queries.filters import OperationFilter, filtered

_OPERATIONS = 20
_PUBLIC = "This goes into the public history. A warning shows it word for word."


def _run_action(kind: EventKind) -> Any:
    def add_event(actor: User, runs: QuerySet[Run], reason: str) -> ActionResult:
        if kind == "cleared":
            runs = runs.filter(faster_than_possible=True)
        return moderate_runs(actor, list(runs.values_list("pk", flat=True)), kind, reason)

    return reasoned_action(kind, EVENTS[kind].button, add_event, permission=MODERATE_RUN, audience=_PUBLIC)


def _operation_action(kind: EventKind) -> Any:
    def add_event(actor: User, operations: QuerySet[Operation], reason: str) -> ActionResult:
        return moderate_operations(actor, list(operations), kind, reason)

    return reasoned_action(kind, EVENTS[kind].button, add_event, permission=WARN_OPERATION, audience=_PUBLIC)


class ReviewFilter(admin.SimpleListFilter):
    title = parameter_name = "review"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("held", "Held for review")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.held_for_review() if self.value() else queryset


class HistoryAdmin(ReadOnlyAdmin):
    # Django's templates take a millisecond for each row.
    list_per_page = 25

    def applies(self, action: str, row: Any) -> bool:
        return would_change(row.history, Event.model_construct(kind=action, at=timezone.now(), reason=""))  # type: ignore[arg-type]

    def public_history(self, row: Run | Operation) -> str:
        return render_to_string("attestations/admin/history.html", {"history": row.history})


@admin.register(Run)
class RunAdmin(HistoryAdmin):
    list_display = ["title", "gpu", "result", "rank", "state", "observed"]
    fields = [*list_display, "published", "workload", "evidence", "status", "external_id", "digest", "public_history"]
    list_filter = [
        ReviewFilter,
        ("observed_at", ObservedFilter),
        ("published_at", DateRangeFilter),
        "is_retracted",
        "is_disputed",
        "is_withheld",
        "source",
    ]
    search_fields = ["external_id"]
    search_help_text = f"A run's id, digest or external id; or words, for the runs of up to {_OPERATIONS} operations."
    ordering = ["-id"]
    actions = [_run_action(kind) for kind in EVENTS]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return Run.objects.for_lists()

    def applies(self, action: str, row: Run) -> bool:
        if action == "cleared":
            return row.is_held
        return action == "disputed" or super().applies(action, row)

    def describe(self, row: Run) -> str:
        return f"{self.title(row)} · {self.gpu(row)} · {self.workload(row)}"

    def details(self, action: str, row: Run) -> str:
        rank = f"rank {row.rank}" if row.rank else "not ranked"
        facts = [self.result(row), rank, self.state(row), f"observed {self.observed(row)}", row.source_id, str(row.id)]
        return " · ".join(filter(None, facts))

    def waiting(self) -> Iterator[Waiting]:
        yield Waiting("Runs held for review", Run.objects.held_for_review(), "review=held")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if not search_term.strip():
            return queryset, False
        named = queryset.named(search_term)
        for exact in (named, queryset.filter(external_id=search_term.strip())):
            if exact.exists():
                return exact, False
        operations = filtered(OperationFilter, {"q": search_term[:200]}, Operation.objects.all())
        titled = Operation.objects.filter(run_count=0, title__icontains=search_term.strip())
        slugs = [slug for found in (operations, titled) for slug in found.values_list("slug", flat=True)[:_OPERATIONS]]
        # The list then starts at their newest run, and need not pass all newer ones of other operations.
        newest = Run.objects.filter(operation=OuterRef("slug")).order_by("-id").values("id")[:1]
        ids = Operation.objects.filter(slug__in=slugs).values_list(Subquery(newest), flat=True)
        last = max(filter(None, ids), default=None)
        return queryset.filter(operation__in=slugs, id__lte=last) if last else queryset.none(), False

    @admin.display(description="run")
    def title(self, run: Run) -> str:
        name = run.title
        return f"Rerun of {name}" if run.source_id == RERUN_SOURCE else name

    @admin.display(description="GPU")
    def gpu(self, run: Run) -> str:
        return run.group.environment.gpu

    def workload(self, run: Run) -> str:
        return run.group.workload.label

    def result(self, run: Run) -> str | None:
        return figure_of(run) or None

    def observed(self, run: Run) -> str:
        return run.observed_at.date().isoformat()

    def published(self, run: Run) -> str:
        return run.published_at.date().isoformat()

    def state(self, run: Run) -> str:
        return ", ".join(warnings.labels_of(run))


@admin.register(Operation)
class OperationAdmin(HistoryAdmin):
    list_display = ["title", "reference", "family", "current_warning"]
    fields = [*list_display, "public_history"]
    search_fields = ["title", "reference", "slug"]
    ordering = ["sort_key"]
    actions = [_operation_action("warned"), _operation_action("warning_removed")]

    def describe(self, row: Operation) -> str:
        return " · ".join(filter(None, [row.title, row.reference]))

    def details(self, action: str, row: Operation) -> str:
        return f"Its warning: {row.warning.reason}" if row.warning else ""

    def current_warning(self, operation: Operation) -> str | None:
        return operation.warning.reason if operation.warning else None
