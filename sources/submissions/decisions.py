"""Approving and rejecting a submission, and what its sender may do with the runs afterwards."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.admin_tools import Outcome
from accounts.models import User
from background.kinds import TaskKind, declare
from background.queueing import enqueue
from kernelindex.lib.batches import batched
from runs.lifecycle import record_event
from runs.manifests.entry import Entry
from runs.models import Run
from runs.publish import publish
from runs.transactions import writing
from sources.models import Submission, SubmittedFile, Submitter
from sources.readers.base import ReadError, no_progress
from sources.submissions.reading import opened

State = Submission.State
DECIDE = "sources.decide_submission"


def approve(actor: User, submissions: Iterable[Submission], reason: str) -> Outcome:
    audit.require(actor, DECIDE)
    approved, refusals = 0, []
    for submission in submissions:
        if submission.user.is_suspended:
            refusals.append(f"{submission} was not approved: its sender is suspended.")
            continue
        with transaction.atomic():
            if not _decide(actor, submission, State.APPROVED, reason):
                continue
            enqueue(PUBLISH, submission_id=str(submission.id))
        approved += 1
        if submission.is_small:
            publish_submission(str(submission.id))
    return Outcome(approved, refusals)


@transaction.atomic
def reject(actor: User, submissions: Iterable[Submission], reason: str) -> int:
    audit.require(actor, DECIDE)
    rejected = [submission for submission in submissions if _decide(actor, submission, State.REJECTED, reason)]
    for submission in rejected:
        _close(submission, "was rejected", f"The moderator's reason: {reason}")
    return len(rejected)


def _decide(actor: User, submission: Submission, state: str, reason: str) -> bool:
    if not Submission.objects.filter(id=submission.id, state=State.PENDING).update(state=state, reason=reason):
        return False
    audit.record(actor, state, Submission, [submission.id], reason)
    return True


def publish_submission(submission_id: str) -> None:
    approved = Submission.objects.filter(id=submission_id, state=State.APPROVED)
    submission = approved.select_related("user").defer("skipped").first()
    if submission is None:
        return
    ids: list[UUID] = []

    def noted(results: Iterable[object]) -> Iterator[Entry]:
        for result in results:
            if isinstance(result, Entry):
                ids.append(result.run.id)
                yield result

    try:
        with writing():
            if not approved.update(state=State.PUBLISHED):
                return
            with opened(submission, no_progress) as files:
                outcome = publish(noted(files.results()))
            for batch in batched(ids):
                submission.runs.add(*Run.objects.filter(id__in=batch).only("id"))
            _close(
                submission,
                "is published",
                f"Runs added: {outcome.published:,}. The moderator wrote: {submission.reason}",
            )
    except ReadError as error:
        _fail(str(error), submission_id)


@transaction.atomic
def _fail(cause: str, submission_id: str) -> None:
    for submission in Submission.objects.filter(id=submission_id, state=State.APPROVED):
        error = "It was approved, and then could not be published. Nothing of it is public."
        Submission.objects.filter(id=submission_id).update(state=State.REJECTED, error=error)
        _close(submission, "could not be published", f"{error} Please upload it again.")


PUBLISH = declare(TaskKind("publish a submission", publish_submission, "imports", on_giving_up=_fail))


def _close(submission: Submission, fate: str, text: str) -> None:
    SubmittedFile.objects.filter(submission=submission).delete()
    if address := submission.user.email:
        body = f"Your submission {submission} {fate}.\n\n{text}\n\n{settings.SITE_URL}{submission.get_absolute_url()}\n"
        send_mail(f"{settings.EMAIL_SUBJECT_PREFIX}Your submission {fate}", body, None, [address])


def require_owner(user: User, runs: QuerySet[Run]) -> None:
    audit.require_good_standing(user)
    if runs.exclude(owner__in=Submitter.objects.filter(user=user).values("owner")).exists():
        raise PermissionDenied("You can retract only runs that you submitted.")


@transaction.atomic
def retract_own(user: User, runs: QuerySet[Run], reason: str) -> int:
    require_owner(user, runs)
    retracted = record_event(Run, list(runs.values_list("id", flat=True)), "retracted", f"By its submitter: {reason}")
    audit.record(user, "retracted", Run, retracted, reason)
    return len(retracted)
