"""Adding and withdrawing notes. Neither touches a run's rank or evidence level."""

import unicodedata
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.audit import require_good_standing
from accounts.limits import Limit
from accounts.locking import lock_user
from accounts.models import User
from attestations.models import Note
from kernelindex.lib.text import looks_blank
from runs.manifests.identity import digest_of_json
from runs.manifests.notes import NoteMeasurement
from runs.models import Run

NOTES_PER_USER = Limit("notes", 20, timedelta(days=1), "You can add {uses} notes a day.")


class HiddenNote(Exception):
    def __init__(self) -> None:
        super().__init__("You have sent this note before, and a moderator has hidden it. Your account page says why.")


@transaction.atomic
def add_note(
    author: User,
    run: Run,
    *,
    kind: str,
    body: str,
    evidence_url: str = "",
    environment: str = "",
    observed_ns: int | None = None,
    measurement: NoteMeasurement | None = None,
) -> Note:
    """Sending the same note again returns the first. Words that were hidden stay so, withdrawn or not."""
    require_good_standing(author)
    content = {
        "kind": kind,
        "body": body,
        "evidence_url": evidence_url,
        "environment": environment,
        "observed_ns": observed_ns,
        **measurement_columns(measurement),
    }
    fingerprint = digest_of_json([run.digest, content])
    # So that a note cannot be sent again just as it is hidden.
    lock_user(author.id)
    earlier = author.notes.all().filter(run=run)
    if first := earlier.public().filter(fingerprint=fingerprint).first():
        return first
    if with_same_words(earlier.filter(is_hidden=True), body):
        raise HiddenNote
    NOTES_PER_USER.spend(author.id)
    return Note.objects.create(author=author, run=run, fingerprint=fingerprint, **content)


def measurement_columns(measurement: NoteMeasurement | None) -> dict[str, str]:
    if measurement is None:
        return {}
    return {"comparison": measurement.comparison, "result_json": measurement.result.without_source_text().decode()}


def withdraw_note(author: User, note_id: int) -> bool:
    return bool(author.notes.filter(id=note_id, withdrawn_at=None).update(withdrawn_at=timezone.now()))


def with_same_words(notes: Iterable[Note], body: str) -> list[Note]:
    words = _visible(body)
    return [note for note in notes if _visible(note.body) == words]


def _visible(text: str) -> str:
    """Without the differences of case, spacing and invisible characters."""
    return "".join(each for each in unicodedata.normalize("NFKC", text).casefold() if not looks_blank(each))
