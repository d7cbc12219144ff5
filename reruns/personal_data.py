"""A user's requests for reruns, on their account page and in their download."""

from typing import Any

from django.http import HttpRequest

from accounts.models import User
from accounts.personal_data import AccountSection
from reruns.display.waiting import explain
from reruns.models import Job, Runner

_SHOWN = 25


def _context(request: HttpRequest, user: User) -> list[tuple[Job, str]]:
    jobs = Job.objects.filter(requester=user).with_runs().order_by("-created_at")[:_SHOWN]
    runners = Runner.objects.enrolled()
    return [(job, explain(job, runners)) for job in jobs]


def _export(user: User) -> dict[str, Any]:
    requests = user.rerun_requests.order_by("created_at")
    return {"rerunRequests": list(requests.values("run", "motive", "created_at", "state", "remark"))}


def _erase(user: User) -> None:
    user.rerun_requests.update(motive="")


REQUESTS = AccountSection("reruns/account.jinja", _context, _export, _erase)
