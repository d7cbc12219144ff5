"""Approving, publishing and rejecting a submission."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from uuid import UUID

from django.db import OperationalError, transaction

from accounts import audit
from accounts.action_results import ActionResult
from accounts.mail import mail_users
from accounts.models import User
from accounts.parties import Refused, check_own_case
from background.kinds import TaskKind, declare
from background.queueing import enqueue
from kernelindex.lib.batches import batched
from kernelindex.lib.web.links import url_to
from runs.catalog.lifecycle import disclose_own_case
from runs.catalog.rows import undated_key
from runs.catalog.transactions import writing
from runs.manifests.entry import Entry
from runs.models import Run
from runs.publish import publish
from sources.kit.reader import ReadError, no_progress
from sources.models import Ownership, Submission, SubmittedFile
from sources.submissions.draft_reading import SMALL_RESULTS
from sources.submissions.drafts import where_it_stands
from sources.submissions.reading import open_files
from sources.submissions.settings import marker_of
from sources.submissions.spool import read_ahead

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


def publish_now_if_small(submission: Submission, most_runs: int = SMALL_RESULTS) -> int:
    """A few runs are published while someone waits, and the task then finds nothing to do. Returns how many."""
    runs: int = sum((submission.preview or {}).get(count, 0) for count in ("new", "unchanged", "skipped"))
    if not submission.is_small or runs > most_runs:
        return 0
    # If the catalog is busy, the approval stands and the task publishes it.
    with suppress(OperationalError):
        publish_submission(str(submission.id))
    return runs


def reject(actor: User, submissions: Iterable[Submission], reason: str) -> ActionResult:
    audit.require(actor, DECIDE)
    rejected, refusals = 0, []
    for submission in submissions:
        try:
            with transaction.atomic():
                _decide(actor, submission, State.REJECTED, reason)
                _close(submission, "was rejected", f"The moderator's reason: {reason}")
            rejected += 1
        except Refused as refusal:
            refusals.append(f"{submission} was not rejected. {refusal}")
    return ActionResult(rejected, refusals)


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


def publish_submission(submission_id: str) -> None:
    approved = Submission.objects.filter(id=submission_id, state=State.APPROVED)
    submission = approved.select_related("user").defer("skipped").first()
    if submission is None:
        return
    ids: list[UUID] = []
    # By undated key.
    external_ids: dict[str, str] = {}

    def entries_of(results: Iterable[object]) -> Iterator[Entry]:
        for result in results:
            if isinstance(result, Entry):
                ids.append(result.run.id)
                if key := undated_key(result):
                    external_ids[key] = result.run.external_id
                yield result

    try:
        with (
            open_files(submission, no_progress) as files,
            read_ahead(entries_of(files.results())) as entries,
            writing(),
        ):
            # Trust may have ended, and a moderator approved it instead, while it was being read.
            if not approved.filter(is_under_trust=submission.is_under_trust).update(state=State.PUBLISHED):
                return
            # Another job may have published the same commit meanwhile.
            marker = marker_of(submission)
            outcome = publish(map(marker.in_its_commits_place, entries) if marker else entries)
            _link_runs(submission, ids, external_ids)
            if submission.is_self_approved:
                disclose_own_case(Run, submission.runs.values_list("id", flat=True), "Approved for publication")
            counts = f"Its runs: {len(ids):,}. New among them: {outcome.published:,}."
            if submission.is_under_trust:
                reason = f"Submission {submission.id}. {counts}"
                audit.log(submission.user, "published under trust", Ownership, [submission.ownership_id], reason)
            _close(submission, "is published", f"{counts} The moderator wrote: {submission.reason}")
    except ReadError as error:
        _fail(submission_id, f"Its files can no longer be read as they were previewed: {error}")


def _link_runs(submission: Submission, ids: list[UUID], external_ids: dict[str, str]) -> None:
    """Its runs are all that its files hold, also those that an earlier submission published under another date."""
    for batch in batched(ids):
        submission.runs.add(*Run.objects.filter(id__in=batch).only("id"))
    for keys in batched(external_ids):
        # An undated key covers the external id, which has the index.
        namesakes = Run.objects.filter(external_id__in={external_ids[key] for key in keys}, is_retracted=False)
        submission.runs.add(*namesakes.filter(undated_key__in=keys).only("id"))


def _give_up(cause: str, submission_id: str) -> None:
    _fail(submission_id, "It failed on our side. The site's operator can see why.")


@transaction.atomic
def _fail(submission_id: str, why: str) -> None:
    error = f"It was approved, and then could not be published. Nothing of it is public. {why}"
    if Submission.objects.filter(id=submission_id, state=State.APPROVED).update(state=State.REJECTED, error=error):
        submission = Submission.objects.get(id=submission_id)
        _close(submission, "could not be published", f"{error}\n\nPlease upload it again.")


PUBLISH = declare(TaskKind("publish a submission", publish_submission, "imports", on_giving_up=_give_up))


def _close(submission: Submission, outcome: str, text: str) -> None:
    """Deletes its files, and tells its sender. A trusted project's CI asks for the outcome itself."""
    SubmittedFile.objects.filter(submission=submission).delete()
    if submission.is_under_trust:
        return
    body = f"Your submission {submission} {outcome}.\n\n{text}\n\n{url_to('submission', submission.id)}\n"
    mail_users([submission.user], f"Your submission {outcome}", body)
