"""The admin's one page on whether the site is keeping up."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, Q
from django.utils import timezone

from attestations.models import Report
from background.kinds import QUEUES
from background.models import Task
from reruns.models import Job, Runner
from sources.imports.overview import Overview, overviews
from sources.models import Submission

_LONG_WAIT = timedelta(minutes=10)


def health() -> dict[str, Any]:
    jobs = dict(Job.objects.open().values_list("state").annotate(Count("id")))
    return {
        "queues": _queues(),
        "sources": [(source, _is_late(source)) for source in overviews() if source.upstream],
        "is_offline": settings.OFFLINE,
        "runners": Runner.objects.enrolled().order_by("name"),
        "jobs": jobs,
        "reports": Report.objects.filter(status=Report.Status.OPEN).count(),
        "submissions": Submission.objects.filter(state=Submission.State.PENDING).count(),
    }


def _queues() -> list[dict[str, Any]]:
    now = timezone.now()
    due = Q(state=Task.State.WAITING, due_at__lte=now)
    figures = Task.objects.values("queue").annotate(
        waiting=Count("id", filter=due),
        running=Count("id", filter=Q(state=Task.State.RUNNING)),
        failed=Count("id", filter=Q(state=Task.State.FAILED)),
        oldest=Min("due_at", filter=due),
    )
    found: dict[str, Any] = {row["queue"]: row for row in figures}
    rows = [
        {"queue": name, "waiting": 0, "running": 0, "failed": 0, "oldest": None, **found.get(name, {})}
        for name in QUEUES
    ]
    return [row | {"is_late": row["oldest"] and now - row["oldest"] > _LONG_WAIT} for row in rows]


def _is_late(source: Overview) -> bool:
    if not (source.upstream and source.upstream.is_on) or settings.OFFLINE:
        return False
    checked = source.last_check and source.last_check.finished_at
    return not checked or timezone.now() - checked > 2 * source.upstream.interval
