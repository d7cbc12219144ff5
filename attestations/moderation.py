"""Deciding on notes and reports. Each decision is one catalog write, so that two of them take turns."""

from dataclasses import dataclass

from django.utils import timezone

from accounts import audit
from accounts.locking import lock_user
from accounts.models import User
from accounts.parties import Refused
from accounts.suspension import suspend
from attestations.histories import MODERATE_RUN, add_to_history
from attestations.models import Note, Report
from attestations.notes import with_same_words
from attestations.own_cases import refuse_or_disclose
from runs.catalog.transactions import writing
from runs.manifests.provenance import EventKind
from runs.models import ExportKind, PublicExport, Run

MODERATE_NOTE = "attestations.moderate_note"
DECIDE_REPORT = "attestations.decide_report"


@writing()
def hide_note(actor: User, note: Note, reason: str) -> bool:
    if not _hide(actor, note, reason):
        return False
    # Hiding one's own is as harmless as withdrawing it.
    if note.author_id != actor.id:
        refuse_or_disclose(actor, MODERATE_NOTE, "A note was hidden", [note.run_id])
    return True


def _hide(actor: User, note: Note, reason: str) -> bool:
    """Its copies too: the author may have withdrawn the reported one and sent it again."""
    audit.require(actor, MODERATE_NOTE)
    copies = [note.id]
    if note.author_id:
        lock_user(note.author_id)
        alike = with_same_words(Note.objects.filter(run=note.run_id, author=note.author_id), note.body)
        copies += [copy.id for copy in alike if copy != note]
    shown = Note.objects.filter(is_hidden=False)
    hidden = [key for key in copies if shown.filter(id=key).update(is_hidden=True, hidden_reason=reason)]
    audit.log(actor, "hidden", Note, hidden, reason)
    if hidden:
        PublicExport.objects.filter(kind=ExportKind.MANIFESTS).delete()
    return bool(hidden)


@writing()
def restore_note(actor: User, note: Note, reason: str) -> bool:
    audit.require(actor, MODERATE_NOTE)
    stored = Note.objects.filter(id=note.id)
    if not stored.filter(is_hidden=True, withdrawn_at=None).update(is_hidden=False, hidden_reason=""):
        if stored.exclude(withdrawn_at=None).exists():
            raise Refused("Its author has withdrawn it.")
        return False
    refuse_or_disclose(actor, MODERATE_NOTE, "A note was restored", [note.run_id], author_id=note.author_id)
    audit.log(actor, "restored", Note, [note.id], reason)
    return True


@dataclass(frozen=True)
class Decision:
    # As the reporter reads it. Reports store this sentence, and `outcomes` knows a decision by it.
    outcome: str
    status: str = "resolved"
    # What is added to the history of the reported run.
    run_event: EventKind | None = None
    hides_note: bool = False
    suspends_author: bool = False

    def fits(self, report: Report) -> bool:
        return self.run_event is None if report.note_id else not self.hides_note


DECISIONS = {
    "dismiss": Decision("Nothing was changed.", status="dismissed"),
    "resolve": Decision(""),
    "dispute": Decision("The run was marked as disputed.", run_event="disputed"),
    "retract": Decision("The run was retracted.", run_event="retracted"),
    "withhold": Decision("The run's source text and artifacts were withheld.", run_event="withheld"),
    "warn": Decision("A warning was put on the run.", run_event="warned"),
    "hide_note": Decision("The note was hidden.", hides_note=True),
    "suspend_author": Decision("The note was hidden.", hides_note=True, suspends_author=True),
}


@writing()
def decide_report(actor: User, report: Report, decision: Decision, reason: str) -> bool:
    """False, with nothing done, if another moderator was first."""
    audit.require(actor, DECIDE_REPORT)
    still_open = Report.objects.filter(id=report.id, status=Report.Status.OPEN)
    decided = {"status": decision.status, "outcome": decision.outcome, "reason": reason, "decided_at": timezone.now()}
    if not still_open.update(**decided):
        return False
    note = report.note
    if not decision.fits(report):
        raise Refused("It is about a note, not the run." if note else "It is about the run, not a note.")
    if decision.run_event:
        audit.require(actor, MODERATE_RUN)
        add_to_history(actor, Run, [report.run_id], decision.run_event, reason)
    if decision.hides_note and note:
        _hide(actor, note, reason)
    refuse_or_disclose(
        actor,
        DECIDE_REPORT,
        f"A report on {'a note' if note else 'this run'} was {decision.status}",
        [report.run_id],
        author_id=note.author_id if note else None,
        sender_id=report.reporter_id,
    )
    if decision.suspends_author and note:
        _suspend_author(actor, note, reason)
    audit.log(actor, decision.status, Report, [report.reference], reason)
    return True


def _suspend_author(actor: User, note: Note, reason: str) -> None:
    author = note.author
    if author is None:
        raise Refused("The note's author has no account here.")
    if suspend(actor, [author], reason) or User.objects.filter(id=author.id, is_suspended=True).exists():
        return
    if author.is_superuser:
        raise Refused("An administrator cannot be suspended.")
    raise Refused("Only an administrator can suspend a moderator.")
