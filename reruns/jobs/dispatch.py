"""Giving waiting jobs to runners. Every step is a conditional UPDATE, so it may run twice at once."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from background.kinds import TaskKind, declare
from background.queueing import enqueue
from reruns.models import Job, Rerun, Runner
from reruns.results.verdicts import CONFIRMED

TRIES = 3


def dispatch() -> None:
    take_back(_lapsed(), "Its runner fell silent.")
    for job, runner in _pairings():
        Job.objects.filter(id=job.id, state=Job.State.WAITING).update(
            state=Job.State.ASSIGNED, runner=runner, lease_until=timezone.now() + settings.RERUN_LEASE
        )


DISPATCH = declare(TaskKind("dispatch reruns", dispatch))


def ask_for_dispatch() -> None:
    enqueue(DISPATCH, key=DISPATCH.name)


def dispatch_if_needed() -> None:
    if _lapsed().exists() or next(_pairings(), None):
        ask_for_dispatch()


def take_back(jobs: QuerySet[Job], remark: str) -> None:
    jobs.filter(attempts__gte=TRIES).update(
        state=Job.State.ABANDONED, ended_at=timezone.now(), remark=f"Given up after {TRIES} tries. {remark}"
    )
    jobs.update(state=Job.State.WAITING, runner=None, lease_until=None, remark=remark)


def _lapsed() -> QuerySet[Job]:
    return Job.objects.held().filter(lease_until__lt=timezone.now())


def _pairings() -> Iterator[tuple[Job, Runner]]:
    """The oldest job that suits each idle runner. Each is looked up only when the one before has been assigned."""
    online = Runner.objects.online()
    for runner in list(online.exclude(Exists(Job.objects.held().filter(runner=OuterRef("pk")))).order_by("id")):
        waiting = Job.objects.filter(state=Job.State.WAITING, model_key=runner.model_key)
        confirmed = Rerun.objects.filter(original=OuterRef("run"), verdict=CONFIRMED)
        # A second confirmation is worth more from a second runner, so it is left to one that is online.
        others = online.filter(model_key=runner.model_key).exclude(id=runner.id)
        better = Q(*(~Exists(confirmed.filter(runner=other)) for other in others), _connector=Q.OR)
        if better:
            waiting = waiting.exclude(Q(Exists(confirmed.filter(runner=runner))) & better)
        if job := waiting.order_by("created_at").first():
            yield job, runner
