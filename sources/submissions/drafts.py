"""From an upload to a preview that can be sent."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.audit import require_good_standing
from accounts.limits import Limit
from accounts.models import User
from kernelindex.lib.batches import batched
from sources.models import Ownership, Submission, SubmittedFile
from sources.models.submissions import DRAFT_STATES
from sources.submissions.draft_reading import queue_reading, read_now_if_small
from sources.submissions.incoming_files import accept_files, is_packed
from sources.submissions.settings import columns_for

State = Submission.State
UPLOADS = Limit("uploads", 30, timedelta(days=1), "You can upload {uses} times a day.")
TRUSTED_UPLOADS = Limit(
    "a trusted project's uploads", 1000, timedelta(days=1), "A trusted project's keys can upload {uses} times a day."
)
READINGS = Limit("upload readings", 60, timedelta(hours=1), "You can change your answers {uses} times an hour.")
DRAFT_LIFE = timedelta(days=7)
_SMALL_BYTES = 64 * 2**10


class StateChanged(Exception):
    """The submission is not in the state that the step needs. The message says where it stands."""


def upload(
    user: User,
    files: Sequence[UploadedFile],
    kernels: Sequence[UploadedFile],
    given: Mapping[str, str],
    *,
    key_project: Ownership | None = None,
    idempotency_key: str = "",
) -> Submission:
    """`key_project` is the project whose key sends it. An idempotency key that was used gives its submission again."""
    require_good_standing(user)
    stored = accept_files(files, kernels)
    submission = Submission(
        user=user,
        title=stored[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else ""),
        is_small=sum(len(file.content) for file in stored) <= _SMALL_BYTES and not any(map(is_packed, stored)),
        is_by_project_key=key_project is not None,
        **columns_for(user, given, key_project),
    )
    if idempotency_key:
        submission.idempotency_key = _hash(idempotency_key)
        contents = [hashlib.sha256(file.content).hexdigest() for file in stored]
        submission.upload_hash = _hash([contents, sorted(given.items()), key_project and key_project.id])
    try:
        _store(submission, stored, key_project)
    except IntegrityError:
        if not idempotency_key:
            raise
        return _first_with_key_of(submission)
    read_now_if_small(submission)
    return submission


@transaction.atomic
def _store(submission: Submission, files: list[SubmittedFile], key_project: Ownership | None) -> None:
    # Before the limit, so that a repeat is answered even when no upload is left.
    submission.save(force_insert=True)
    if key_project and key_project.is_trusted:
        TRUSTED_UPLOADS.spend(key_project.id)
    else:
        UPLOADS.spend(submission.user_id)
    for file in files:
        file.submission = submission
        file.save()
    queue_reading(submission)


def _first_with_key_of(repeat: Submission) -> Submission:
    first = Submission.objects.filter(user=repeat.user, idempotency_key=repeat.idempotency_key).first()
    if first is None:
        raise StateChanged("The submission with this Idempotency-Key was deleted just now. Upload it again.")
    if first.upload_hash != repeat.upload_hash:
        raise StateChanged("This Idempotency-Key came with other files or settings before. Use a new one.")
    return first


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def answer(
    submission: Submission, given: Mapping[str, str], *, keep_others: bool = False, key_project: Ownership | None = None
) -> None:
    """Changes the answers of a draft, and reads it again."""
    require_good_standing(submission.user)
    with transaction.atomic():
        READINGS.spend(submission.user_id)
        draft = Submission.objects.filter(id=submission.id, state__in=DRAFT_STATES)
        earlier = draft.select_for_update().values_list("answers", flat=True).first()
        if earlier is None:
            raise StateChanged(f"Its answers can no longer be changed: {where_it_stands(submission)}.")
        columns = columns_for(submission.user, {**earlier, **given} if keep_others else given, key_project)
        cleared: dict[str, Any] = {"preview": None, "skipped": [], "error": ""}
        draft.update(state=State.READING, revision=F("revision") + 1, **columns, **cleared)
        queue_reading(submission)
    read_now_if_small(submission)


def discard(submission: Submission) -> None:
    same = Submission.objects.filter(id=submission.id)
    _delete(same.filter(state__in=[*DRAFT_STATES, State.PENDING]))
    if same.exists():
        raise StateChanged(f"It was not deleted: {where_it_stands(submission)}.")


@transaction.atomic
def _delete(submissions: QuerySet[Submission]) -> None:
    # Django's delete() first selects and then deletes by key, so it would not notice a decision in between.
    locked = list(submissions.select_for_update().values_list("id", flat=True))
    for ids in batched(locked):
        Submission.objects.filter(id__in=ids).only("id").delete()


def where_it_stands(submission: Submission) -> str:
    """As it is in the database at this moment, to end a sentence with."""
    stored = Submission.objects.filter(id=submission.id).only("state", "is_under_trust").first()
    if stored is None:
        return "it has been deleted"
    state = stored.state
    if stored.is_under_trust:
        return f"it was sent under its project's trust, and is {state}"
    if state in (State.APPROVED, State.PUBLISHED, State.REJECTED):
        return f"a moderator has already decided it, and it is {state}"
    return "it has been sent to the moderators" if state == State.PENDING else "it has not been sent"


def forget_old_drafts() -> None:
    _delete(Submission.objects.filter(state__in=DRAFT_STATES, created_at__lt=timezone.now() - DRAFT_LIFE))


def shorten_old_previews() -> None:
    """Only their counts stay. A trusted project may send 1,000 a day, each with hundreds of rows."""
    old = Submission.objects.filter(
        state=State.PUBLISHED, is_under_trust=True, created_at__lt=timezone.now() - DRAFT_LIFE
    )
    for submission_id in list(old.filter(preview__rows__0__isnull=False).values_list("id", flat=True)):
        same = Submission.objects.filter(id=submission_id)
        preview = same.values_list("preview", flat=True).first() or {}
        same.update(preview={key: [] if isinstance(part, list) else part for key, part in preview.items()}, skipped=[])
