from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html

from accounts.admin_tools import ReadOnlyAdmin, reasoned_action
from accounts.models import User
from accounts.views import posted, signed_in_user
from attestations.admin.catalog import RunAdmin
from reruns.display.waiting import explain
from reruns.jobs.queueing import decline_jobs, mark_code_read, queue_reruns
from reruns.jobs.runners import invite_runner, revoke_runners
from reruns.kinds.pytorch_module import obstacle, plan_for
from reruns.models import Job, Runner
from runs.models import Run

_QUEUE = "reruns.queue_job"


def _whole_runs(rows: QuerySet[Any]) -> QuerySet[Run]:
    """The chosen runs, or those of the chosen jobs."""
    keys = rows.values("pk") if rows.model is Run else rows.filter(ended_at=None).values("run")
    return Run.objects.with_manifests().filter(id__in=keys)


def _queueing(name: str, label: str, audience: str, *, approve_problems: bool = False) -> Any:
    def queue(actor: User, rows: QuerySet[Any], reason: str) -> Any:
        return queue_reruns(actor, _whole_runs(rows), reason, approve_problems=approve_problems)

    return reasoned_action(name, label, queue, permission=_QUEUE, audience=audience)


_APPROVE_PROBLEM = _queueing(
    "approve_problem",
    "Approve the problem and queue a rerun",
    "Read the problem's module first: it becomes the reference that the run is verified against. This is not public.",
    approve_problems=True,
)
_RUN_ACTIONS = [
    _queueing("queue_rerun", "Queue a rerun", "This is not public."),
    _APPROVE_PROBLEM,
    reasoned_action(
        "code_read",
        "Mark the code as read",
        lambda actor, rows, reason: mark_code_read(actor, _whole_runs(rows), reason),
        permission=_QUEUE,
        audience="You vouch that the candidate does not tamper with its timing. This is not public.",
    ),
]

admin.site.unregister(Run)


@admin.register(Run)
class RerunnableRunAdmin(RunAdmin):
    actions = [*RunAdmin.actions, *_RUN_ACTIONS]
    fields = [*RunAdmin.fields, "rerun"]

    def applies(self, action: str, row: Run) -> bool:
        if action == "code_read":
            return bool((plan := plan_for(row)) and plan.candidate)
        if action == "queue_rerun":
            return not obstacle(row)
        if action == "approve_problem":
            return bool(obstacle(row)) and not obstacle(row, needs_approval=False)
        return super().applies(action, row)

    def rerun(self, run: Run) -> str:
        return _rerun_facts(run)


def _rerun_facts(run: Run) -> str:
    plan, why_not = plan_for(run), obstacle(run)
    if plan is None:
        return why_not
    return format_html('{} <a href="/artifacts/{}">Read the problem</a>', why_not or "It can be rerun.", plan.problem)


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "origin", "requester", "created_at", "where_it_stands"]
    fields = ["run_page", "origin", "requester", "motive", "created_at", "where_it_stands", "remark"]
    list_filter = ["state", "origin"]
    ordering = ["-created_at"]
    actions = [
        _queueing("approve", "Approve the request", "This is not public."),
        _APPROVE_PROBLEM,
        reasoned_action(
            "decline", "Decline or cancel", decline_jobs, permission=_QUEUE, audience="The run's page shows this."
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return Job.objects.with_runs().select_related("requester")

    def applies(self, action: str, row: Job) -> bool:
        return row.ended_at is None if action == "decline" else row.state == Job.State.REQUESTED

    @admin.display(description="run")
    def run_page(self, job: Job) -> str:
        return format_html('<a href="{}">{}</a><br>{}', job.run.get_absolute_url(), job, _rerun_facts(job.run))

    def where_it_stands(self, job: Job) -> str:
        return "waiting for a runner" if job.state == Job.State.WAITING else explain(job, ())


class InvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Runner
        fields = ["name"]


@admin.register(Runner)
class RunnerAdmin(ReadOnlyAdmin):
    list_display = ["name", "hardware", "state", "last_seen_at"]
    fields = [*list_display, "public_key", "revocation_reason"]
    ordering = ["name"]
    actions = [
        reasoned_action(
            "revoke",
            "Revoke",
            revoke_runners,
            permission="reruns.enrol_runner",
            audience="This cannot be undone, and withdraws all that the runner confirmed. The reason is public.",
        )
    ]

    def applies(self, action: str, row: Runner) -> bool:
        return row.revoked_at is None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("reruns.enrol_runner")

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = InvitationForm(posted(request))
        token = invite_runner(signed_in_user(request), form.cleaned_data["name"]) if form.is_valid() else None
        context = {"title": "Enrol a runner", "form": form, "token": token, "address": settings.SITE_URL}
        return render(request, "reruns/admin/invite.html", self.admin_site.each_context(request) | context)
