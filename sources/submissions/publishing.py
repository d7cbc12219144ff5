"""Publishing a submission that a moderator, or trust in its project, has approved."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from uuid import UUID

from django.db import OperationalError, transaction

from accounts import audit
from accounts.mail import mail_users
from background.kinds import TaskKind, declare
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
from sources.submissions.reading import open_files
from sources.submissions.settings import marker_of
from sources.submissions.spool import read_ahead

State = Submission.State


def publish_now_if_small(submission: Submission, most_runs: int = SMALL_RESULTS) -> int:
    """A few runs are published while someone waits, and the task then finds nothing to do. Returns how many."""
    runs: int = sum((submission.preview or {}).get(count, 0) for count in ("new", "unchanged", "skipped"))
    if not submission.is_small or runs > most_runs:
        return 0
    # If the catalog is busy, the approval stands and the task publishes it.
    with suppress(OperationalError):
        publish_submission(str(submission.id))
    return runs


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
            close_and_tell(submission, "is published", f"{counts} The moderator wrote: {submission.reason}")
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
        close_and_tell(submission, "could not be published", f"{error}\n\nPlease upload it again.")


PUBLISH = declare(TaskKind("publish a submission", publish_submission, "imports", on_giving_up=_give_up))


def close_and_tell(submission: Submission, outcome: str, text: str) -> None:
    """Deletes its files, and tells its sender. A trusted project's CI asks for the outcome itself."""
    SubmittedFile.objects.filter(submission=submission).delete()
    if submission.is_under_trust:
        return
    body = f"Your submission {submission} {outcome}.\n\n{text}\n\n{url_to('submission', submission.id)}\n"
    mail_users([submission.user], f"Your submission {outcome}", body)
