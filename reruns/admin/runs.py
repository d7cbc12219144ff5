"""The moderators' list of runs, with what they can do about reruns."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from accounts.admin_tools import Waiting
from attestations.admin.catalog import ReviewFilter, RunAdmin
from reruns.admin.shared import approve_problem_action, is_code_read, rerun_action, rerun_facts, way_to_queue
from reruns.jobs.decisions import mark_code_read, queue_reruns, with_unread_code
from reruns.kinds.plans import plan_for
from runs.models import Run

_RUN_ACTIONS = [
    rerun_action("queue_rerun", "Queue a rerun", queue_reruns),
    approve_problem_action(partial(queue_reruns, approve_problems=True)),
    rerun_action(
        "code_read",
        "Mark the code as read",
        mark_code_read,
        audience="You vouch that the candidate does not tamper with its timing. This is not public.",
    ),
]


class RerunReviewFilter(ReviewFilter):
    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [*super().lookups(request, model_admin), ("unread", "Code waits to be read")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return with_unread_code(queryset) if self.value() == "unread" else super().queryset(request, queryset)


admin.site.unregister(Run)


@admin.register(Run)
class RerunnableRunAdmin(RunAdmin):
    actions = [*RunAdmin.actions, *_RUN_ACTIONS]
    fields = [*RunAdmin.fields, "rerun"]
    list_filter = [RerunReviewFilter, *RunAdmin.list_filter[1:]]

    def applies(self, action: str, row: Run) -> bool:
        if action == "code_read":
            return bool((plan := plan_for(row)) and plan.candidate) and not is_code_read(row)
        if action in ("queue_rerun", "approve_problem"):
            return action == way_to_queue(row, "queue_rerun")
        return super().applies(action, row)

    def details(self, action: str, row: Run) -> str:
        facts = super().details(action, row)
        is_about_reruns = action in (each.__name__ for each in _RUN_ACTIONS)
        return rerun_facts(Run.objects.with_manifests().get(id=row.id), facts) if is_about_reruns else facts

    def waiting(self) -> Iterator[Waiting]:
        yield from super().waiting()
        yield Waiting("Reruns whose code waits to be read", with_unread_code(Run.objects.all()), "review=unread")

    def rerun(self, run: Run) -> str:
        return rerun_facts(run)
