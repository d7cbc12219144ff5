"""The queue, with the requests that wait for a moderator."""

from collections.abc import Iterator
from functools import partial

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from accounts.admin_tools import ReadOnlyAdmin, Waiting
from reruns.admin.shared import approve_problem_action, rerun_action, rerun_facts, way_to_queue
from reruns.display.waiting import explain
from reruns.jobs.decisions import approve_jobs, decline_jobs
from reruns.models import Job
from runs.models import Run


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "origin", "requester", "created_at", "where_it_stands"]
    fields = ["about", "code", "origin", "asked_by", "motive", "created_at", "where_it_stands", "remark"]
    list_filter = ["state", "origin"]
    ordering = ["-created_at"]
    actions = [
        rerun_action("approve", "Approve the request", approve_jobs),
        approve_problem_action(partial(approve_jobs, approve_problems=True)),
        rerun_action("decline", "Decline or cancel", decline_jobs, audience="The run's page shows this."),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return Job.objects.with_runs().select_related("requester")

    def applies(self, action: str, row: Job) -> bool:
        if action == "decline":
            return row.ended_at is None
        return row.state == Job.State.REQUESTED and action == way_to_queue(row.run, "approve")

    def details(self, action: str, row: Job) -> str:
        asked = f"Asked for by {row.requester}: {row.motive or 'no reason given'}" if row.requester else ""
        run = Run.objects.with_manifests().get(id=row.run_id)
        return rerun_facts(run, " · ".join(filter(None, [self.where_it_stands(row), asked])))

    def waiting(self) -> Iterator[Waiting]:
        yield Waiting("Requests for reruns", Job.objects.filter(state=Job.State.REQUESTED), "state__exact=requested")

    def about(self, job: Job) -> str:
        return render_to_string("attestations/admin/run_facts.html", {"run": job.run})

    def asked_by(self, job: Job) -> str:
        return job.requester.username if job.requester else "-"

    def code(self, job: Job) -> str:
        return rerun_facts(job.run)

    def where_it_stands(self, job: Job) -> str:
        is_waiting = job.state == Job.State.WAITING and job.run.is_listed
        return "waiting for a runner" if is_waiting else explain(job, ())
