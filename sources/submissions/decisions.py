"""Approving and rejecting a submission."""

from collections.abc import Iterable

from django.db import transaction

from accounts import audit
from accounts.action_results import ActionResult, decide_each
from accounts.models import User
from accounts.parties import Refused, check_own_case
from background.queueing import enqueue
from sources.models import Ownership, Submission, SubmittedFile
from sources.submissions.draft_reading import SMALL_RESULTS
from sources.submissions.drafts import where_it_stands
from sources.submissions.publishing import PUBLISH, close_and_tell, publish_now_if_small

State = Submission.State
DECIDE = "sources.decide_submission"


def approve(actor: User, submissions: Iterable[Submission], reason: str) -> ActionResult:
    audit.require(actor, DECIDE)
    approved, refusals, remarks, runs_published = 0, [], [], 0
    for submission in submissions:
        try:
            with transaction.atomic():
                _decide(actor, submission, State.APPROVED, reason)
                enqueue(PUBLISH, submission_id=str(submission.id))
        except Refused as refusal:
            refusals.append(f"{submission} was not approved. {refusal}")
            continue
        runs_published += publish_now_if_small(submission, SMALL_RESULTS - runs_published)
        stored = Submission.objects.filter(id=submission.id).only("state", "error").first()
        if stored and stored.state == State.REJECTED:
            refusals.append(f"{submission}: {stored.error}")
            continue
        approved += 1
        if stored is None:
            remarks.append(f"{submission}: its sender has deleted their account, and with it what was not public yet.")
        elif stored.state == State.APPROVED:
            remarks.append("What is not public yet will be published in the background. Its state then says so.")
    return ActionResult(approved, refusals, list(dict.fromkeys(remarks)))


def reject(actor: User, submissions: Iterable[Submission], reason: str) -> ActionResult:
    audit.require(actor, DECIDE)

    @transaction.atomic
    def reject_one(submission: Submission) -> bool:
        _decide(actor, submission, State.REJECTED, reason)
        close_and_tell(submission, "was rejected", f"The moderator's reason: {reason}")
        return True

    return decide_each(submissions, reject_one, lambda submission: f"{submission} was not rejected.")


def reject_all_for(project: Ownership) -> None:
    """Once it has ended, so that nothing of a former owner's joins the history of the next."""
    sent = project.submissions.filter(state__in=[State.PENDING, State.APPROVED])
    ids = list(sent.select_for_update().values_list("id", flat=True))
    error = "It was not published, since its sender no longer owns the project."
    Submission.objects.filter(id__in=ids).update(state=State.REJECTED, error=error)
    SubmittedFile.objects.filter(submission__in=ids).delete()


def _decide(actor: User, submission: Submission, state: str, reason: str) -> None:
    is_approval = state == State.APPROVED
    if is_approval and submission.user.is_suspended:
        raise Refused("Its sender is suspended.")
    # Rejecting one's own is as harmless as deleting it.
    is_self_approved = is_approval and check_own_case(actor, DECIDE, [submission.user_id])
    pending = Submission.objects.filter(id=submission.id, state=State.PENDING)
    if not pending.update(state=state, reason=reason, is_self_approved=is_self_approved):
        raise Refused(f"{where_it_stands(submission).capitalize()}.")
    audit.log(actor, state, Submission, [submission.id], reason)
