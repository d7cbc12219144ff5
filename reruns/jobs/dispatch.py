"""Giving waiting jobs to runners. Every step is a conditional UPDATE, so it may run twice at once."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from background.kinds import TaskKind, declare
from background.queueing import enqueue
from reruns.kinds.plans import obstacle
from reruns.models import Job, Rerun, Runner
from reruns.models.jobs import JobQuerySet
from reruns.results.verdicts import CONFIRMED
from runs.models import Run

TRIES = 3


def dispatch() -> None:
    take_back(_expired_leases(), "Its runner fell silent.")
    _end_stranded_jobs()
    for job, runner in _pairings():
        Job.objects.filter(id=job.id, state=Job.State.WAITING).update(
            state=Job.State.ASSIGNED, runner=runner, lease_until=timezone.now() + settings.RERUN_LEASE
        )


DISPATCH = declare(TaskKind("dispatch reruns", dispatch))


def ask_for_dispatch() -> None:
    enqueue(DISPATCH, key=DISPATCH.name)


def dispatch_if_needed() -> None:
    if _expired_leases().exists() or stranded_jobs().exists() or next(_pairings(), None):
        ask_for_dispatch()


def take_back(jobs: JobQuerySet, remark: str) -> int:
    """Returns how many of them were still there to take."""
    abandoned = jobs.filter(attempts__gte=TRIES).end(Job.State.ABANDONED, f"Given up after {TRIES} tries. {remark}")
    return abandoned + jobs.requeue(remark=remark)


def stranded_jobs() -> JobQuerySet:
    """Those whose run can no longer be rerun. One that is being measured is left to finish."""
    unlisted = ~Exists(Run.objects.listed().filter(pk=OuterRef("run")))
    code_is_withheld = Q(run__implementation__source_file__is_withheld=True)
    problem_is_withheld = Q(run__group__workload__revision__reference_file__is_withheld=True)
    return Job.objects.open().exclude(state=Job.State.RUNNING).filter(unlisted | code_is_withheld | problem_is_withheld)


def _end_stranded_jobs() -> None:
    for run in Run.objects.with_manifests().filter(id__in=stranded_jobs().values("run")):
        if why_not := obstacle(run, needs_approval=False):
            jobs = Job.objects.open().exclude(state=Job.State.RUNNING).filter(run=run)
            jobs.end(Job.State.ABANDONED, why_not)


def _expired_leases() -> JobQuerySet:
    return Job.objects.leased().filter(lease_until__lt=timezone.now())


def _pairings() -> Iterator[tuple[Job, Runner]]:
    """The oldest job that suits each idle runner. Each is looked up only when the one before has been assigned."""
    online = Runner.objects.online().exclude(offer__user__is_suspended=True)
    for runner in list(online.exclude(Exists(Job.objects.leased().filter(runner=OuterRef("pk")))).order_by("id")):
        waiting = Job.objects.filter(_suiting(runner), state=Job.State.WAITING)
        confirmed = Rerun.objects.filter(original=OuterRef("run"), verdict=CONFIRMED)
        # A second confirmation is worth more from a second runner, so it is left to one that is online.
        others = online.filter(model_key=runner.model_key).exclude(id=runner.id)
        for other in others:
            is_left = Exists(confirmed.filter(runner=runner)) & ~Exists(confirmed.filter(runner=other))
            waiting = waiting.exclude(is_left & _suiting(other))
        if job := waiting.order_by("created_at").first():
            yield job, runner


def _suiting(runner: Runner) -> Q:
    """Never a run of its own owner's: see `Runner.is_party_to`."""
    suits = Q(model_key=runner.model_key, kind__in=runner.kinds)
    return suits & ~Q(run__owner=runner.owner) if runner.owner else suits
