"""From an upload to a submission that waits for a moderator."""

import unicodedata
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.audit import require_good_standing
from accounts.limits import Limit
from accounts.mail import mail_users
from accounts.models import User
from accounts.parties import deciders
from kernelindex.lib.batches import batched
from sources.kit.attachments import MAX_KERNEL_BYTES
from sources.kit.files import MAX_CHARACTERS, PACKED_MAGIC
from sources.models import Submission, SubmittedFile
from sources.models.submissions import DRAFT_STATES
from sources.submissions.draft_reading import queue_reading, read_now_if_small

State = Submission.State
UPLOADS = Limit("uploads", 30, timedelta(days=1), "You can upload {uses} times a day.")
READINGS = Limit("upload readings", 60, timedelta(hours=1), "You can change your answers {uses} times an hour.")
DRAFT_LIFE = timedelta(days=7)
_SMALL_BYTES = 64 * 2**10
_NAME_BYTES = 150


class UploadRefused(Exception):
    pass


class StateChanged(Exception):
    """The submission is not in the state that the step needs. The message says where it stands."""


def upload(
    user: User, files: Sequence[UploadedFile], kernels: Sequence[UploadedFile], given: Mapping[str, str]
) -> Submission:
    require_good_standing(user)
    _check(files, kernels)
    stored = [
        SubmittedFile(name=_name_of(file), is_kernel=file in kernels, content=file.read())
        for file in (*files, *kernels)
    ]
    is_small = sum(len(file.content) for file in stored) <= _SMALL_BYTES and not any(map(is_packed, stored))
    title = stored[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    with transaction.atomic():
        UPLOADS.spend(user.id)
        submission = Submission.objects.create(user=user, title=title, is_small=is_small, answers=_tidied(given))
        for file in stored:
            file.submission = submission
            file.save()
        queue_reading(submission)
    read_now_if_small(submission)
    return submission


def answer(submission: Submission, given: Mapping[str, str], *, keep_others: bool = False) -> None:
    """Changes the answers of a draft, and reads it again."""
    require_good_standing(submission.user)
    with transaction.atomic():
        READINGS.spend(submission.user_id)
        draft = Submission.objects.filter(id=submission.id, state__in=DRAFT_STATES)
        earlier = draft.select_for_update().values_list("answers", flat=True).first()
        if earlier is None:
            raise StateChanged(f"Its answers can no longer be changed: {where_it_stands(submission)}.")
        answers = _tidied({**earlier, **given} if keep_others else given)
        cleared: dict[str, Any] = {"preview": None, "skipped": [], "error": ""}
        draft.update(state=State.READING, answers=answers, revision=F("revision") + 1, **cleared)
        queue_reading(submission)
    read_now_if_small(submission)


@transaction.atomic
def send_for_review(submission: Submission, revision: int) -> None:
    """Sending the same revision twice is no error, and tells the moderators once."""
    require_good_standing(submission.user)
    previewed = Submission.objects.filter(id=submission.id, revision=revision)
    changes_something = Q(preview__new__gt=0) | Q(preview__renamed__gt=0) | Q(preview__restated__gt=0)
    if not previewed.filter(changes_something, state=State.READY).update(state=State.PENDING, sent_at=timezone.now()):
        if previewed.exclude(state__in=DRAFT_STATES).exists():
            return
        if Submission.objects.filter(id=submission.id).exists():
            raise StateChanged("That preview is out of date, or has nothing new. Nothing was sent.")
        raise StateChanged(f"Nothing was sent: {where_it_stands(submission)}.")
    link = settings.SITE_URL + reverse("admin:sources_submission_change", args=[submission.id])
    text = f"{submission.user.username} has sent results.\n\n{link}\n"
    mail_users(deciders("sources.decide_submission"), "A new submission", text)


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
    state = Submission.objects.filter(id=submission.id).values_list("state", flat=True).first()
    if state is None:
        return "it has been deleted"
    if state in (State.APPROVED, State.PUBLISHED, State.REJECTED):
        return f"a moderator has already decided it, and it is {state}"
    return "it has been sent to the moderators" if state == State.PENDING else "it has not been sent"


def is_packed(file: SubmittedFile) -> bool:
    return bytes(file.content[:4]).startswith(PACKED_MAGIC)


def forget_old_drafts() -> None:
    _delete(Submission.objects.filter(state__in=DRAFT_STATES, created_at__lt=timezone.now() - DRAFT_LIFE))


def _check(files: Sequence[UploadedFile], kernels: Sequence[UploadedFile]) -> None:
    if not files:
        raise UploadRefused("Choose a file of results.")
    if sum(file.size or 0 for file in (*files, *kernels)) > MAX_CHARACTERS:
        raise UploadRefused(f"The files are larger than {MAX_CHARACTERS // 10**6} MB together, which is the limit.")
    for kernel in kernels:
        if not 0 < (kernel.size or 0) <= MAX_KERNEL_BYTES:
            raise UploadRefused(f"{_name_of(kernel)}: a source file must not be empty, or larger than 1 MB.")
    for uploads in (files, kernels):
        if len(set(map(_name_of, uploads))) < len(uploads):
            raise UploadRefused("Two of the files have the same name. Rename one.")


def _name_of(file: UploadedFile) -> str:
    """A name that is safe to write the file under. Letters, accents and digits of any script stay."""
    name = "".join(
        char if unicodedata.category(char)[0] in "LMN" or char in "._+=, -" else "_"
        for char in unicodedata.normalize("NFC", file.name or "")
    )
    return name.encode()[-_NAME_BYTES:].decode(errors="ignore").lstrip(". ") or "file"


def _tidied(given: Mapping[str, str]) -> dict[str, str]:
    answered = ((key[:40], " ".join(value.split())[:200]) for key, value in list(given.items())[:30] if value.strip())
    return {key: value.replace("\0", "\ufffd") for key, value in answered if key.isidentifier()}
