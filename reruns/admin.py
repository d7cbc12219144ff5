from collections.abc import Iterator
from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from accounts.admin_tools import ReadOnlyAdmin, Waiting, reasoned_action
from accounts.views import posted, signed_in_user
from attestations.admin.catalog import ReviewFilter, RunAdmin
from kernelindex.lib.text import looks_blank
from reruns.display.waiting import explain
from reruns.jobs.decisions import QUEUE_JOB, approve_jobs, decline_jobs, mark_code_read, queue_reruns, with_unread_code
from reruns.jobs.runners import ENROL_RUNNER, invite_runner, revoke_runners
from reruns.kinds.plans import obstacle, plan_for
from reruns.models import Job, Offer, ReviewedFile, Runner
from reruns.offers.admin import OfferAdmin
from runs.models import Run

_action = partial(reasoned_action, permission=QUEUE_JOB, audience="This is not public.")
_approve_problem = partial(
    _action,
    "approve_problem",
    "Approve the problem and queue a rerun",
    audience="Read the problem first: it becomes the reference that the run is verified against. This is not public.",
)
_RUN_ACTIONS = [
    _action("queue_rerun", "Queue a rerun", queue_reruns),
    _approve_problem(partial(queue_reruns, approve_problems=True)),
    _action(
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


admin.site.register(Offer, OfferAdmin)
admin.site.unregister(Run)


@admin.register(Run)
class RerunnableRunAdmin(RunAdmin):
    actions = [*RunAdmin.actions, *_RUN_ACTIONS]
    fields = [*RunAdmin.fields, "rerun"]
    list_filter = [RerunReviewFilter, *RunAdmin.list_filter[1:]]

    def applies(self, action: str, row: Run) -> bool:
        if action == "code_read":
            return bool((plan := plan_for(row)) and plan.candidate) and not _is_read(row)
        if action in ("queue_rerun", "approve_problem"):
            return action == _way_to_queue(row, "queue_rerun")
        return super().applies(action, row)

    def details(self, action: str, row: Run) -> str:
        facts = super().details(action, row)
        is_about_reruns = action in (each.__name__ for each in _RUN_ACTIONS)
        return _rerun_facts(Run.objects.with_manifests().get(id=row.id), facts) if is_about_reruns else facts

    def waiting(self) -> Iterator[Waiting]:
        yield from super().waiting()
        yield Waiting("Reruns whose code waits to be read", with_unread_code(Run.objects.all()), "review=unread")

    def rerun(self, run: Run) -> str:
        return _rerun_facts(run)


def _way_to_queue(run: Run, plain_action: str) -> str | None:
    if obstacle(run, needs_approval=False):
        return None
    return "approve_problem" if obstacle(run) else plain_action


def _is_read(run: Run) -> bool:
    return ReviewedFile.objects.filter(
        digest=run.implementation.source_file_id, role=ReviewedFile.Role.CANDIDATE
    ).exists()


def _rerun_facts(run: Run, heading: str = "") -> str:
    context = {"heading": heading, "plan": plan_for(run), "obstacle": obstacle(run), "is_read": _is_read(run)}
    return render_to_string("reruns/admin/run.html", context)


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "origin", "requester", "created_at", "where_it_stands"]
    fields = ["about", "code", "origin", "asked_by", "motive", "created_at", "where_it_stands", "remark"]
    list_filter = ["state", "origin"]
    ordering = ["-created_at"]
    actions = [
        _action("approve", "Approve the request", approve_jobs),
        _approve_problem(partial(approve_jobs, approve_problems=True)),
        _action("decline", "Decline or cancel", decline_jobs, audience="The run's page shows this."),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return Job.objects.with_runs().select_related("requester")

    def applies(self, action: str, row: Job) -> bool:
        if action == "decline":
            return row.ended_at is None
        return row.state == Job.State.REQUESTED and action == _way_to_queue(row.run, "approve")

    def details(self, action: str, row: Job) -> str:
        asked = f"Asked for by {row.requester}: {row.motive or 'no reason given'}" if row.requester else ""
        run = Run.objects.with_manifests().get(id=row.run_id)
        return _rerun_facts(run, " · ".join(filter(None, [self.where_it_stands(row), asked])))

    def waiting(self) -> Iterator[Waiting]:
        yield Waiting("Requests for reruns", Job.objects.filter(state=Job.State.REQUESTED), "state__exact=requested")

    def about(self, job: Job) -> str:
        return render_to_string("attestations/admin/run_facts.html", {"run": job.run})

    def asked_by(self, job: Job) -> str:
        return job.requester.username if job.requester else "-"

    def code(self, job: Job) -> str:
        return _rerun_facts(job.run)

    def where_it_stands(self, job: Job) -> str:
        is_waiting = job.state == Job.State.WAITING and job.run.is_listed
        return "waiting for a runner" if is_waiting else explain(job, ())


class InvitationForm(forms.Form):
    name = forms.CharField(
        max_length=60,
        help_text="Public, so not a host name that should stay private. To replace a lost token, give the same name.",
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if looks_blank(name):
            raise forms.ValidationError("Give a name that can be seen.")
        if Runner.objects.filter(name=name).exclude(public_key=None).exists():
            raise forms.ValidationError("A runner has enrolled under this name, and its results keep it.")
        if Runner.objects.filter(name=name).exclude(owner="").exists():
            raise forms.ValidationError("A user has offered this runner, and only they get its token.")
        return name


@admin.register(Runner)
class RunnerAdmin(ReadOnlyAdmin):
    list_display = ["name", "hardware", "state", "last_seen_at"]
    fields = [*list_display, "offered_by", "public_key", "revocation_reason"]
    ordering = ["name"]
    actions = [
        reasoned_action(
            "revoke",
            "Revoke",
            revoke_runners,
            permission=ENROL_RUNNER,
            audience="This cannot be undone, and withdraws all that the runner confirmed. The reason is public.",
        )
    ]

    def applies(self, action: str, row: Runner) -> bool:
        return row.revoked_at is None

    def details(self, action: str, row: Runner) -> str:
        reruns = row.reruns.count() if row.public_key else 0
        return " · ".join(filter(None, [row.hardware, row.state, f"reruns: {reruns:,}"]))

    def offered_by(self, runner: Runner) -> str:
        offer = Offer.objects.filter(runner=runner).first()
        if offer:
            return offer.user.username
        return "a deleted account" if runner.owner else "-"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(ENROL_RUNNER)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = InvitationForm(posted(request))
        token = invite_runner(signed_in_user(request), form.cleaned_data["name"]) if form.is_valid() else None
        context = {"title": "Enrol a runner", "form": form, "token": token, "address": settings.SITE_URL}
        return render(request, "reruns/admin/invite.html", self.admin_site.each_context(request) | context)
