"""Pairs of decisions made at once. Run in a site's shell, whose database threads can share."""

import time
import traceback
from contextlib import suppress
from functools import partial
from itertools import count
from unittest.mock import patch

from accounts import audit
from accounts.models import User
from accounts.parties import Refused
from accounts.personal_data import delete_account
from accounts.suspension import suspend
from attestations.histories import moderate_runs
from attestations.models import Note
from attestations.moderation import DECISIONS, decide_report, hide_note, restore_note
from attestations.moderators import make_moderator
from attestations.notes import HiddenNote, add_note, withdraw_note
from attestations.reports import file_report
from reruns.jobs.decisions import approve_jobs, decline_jobs, mark_code_read, queue_reruns
from reruns.jobs.queueing import request_rerun
from runs.catalog.verify import find_differences
from tests.support.entries import fresh
from tests.support.races import at_once
from tests.support.reruns import publish_measured


def run_all(rounds=1):
    """Prints a traceback for each outcome that neither order of a pair could have had, then the number of races."""
    races, log = Races(), audit.log

    def log_slowly(*args):
        # Holds each decision open after its write, so that the other meets it there.
        time.sleep(0.03)
        log(*args)

    names = [name for name in vars(Races) if name.startswith("race_")]
    with patch("accounts.audit.log", log_slowly):
        for name in names * rounds:
            try:
                getattr(races, name)()
            except Exception:
                print(traceback.format_exc())
    assert list(find_differences()) == []
    print(len(names))


class Races:
    def __init__(self):
        self.numbers = count()
        self.one, self.two = self.user(), self.user()
        make_moderator(self.one)
        make_moderator(self.two)
        self.run = publish_measured(candidate="class ModelNew: pass")

    def user(self):
        return User.objects.create_user(f"user{next(self.numbers)}")

    def note(self, author=None):
        return add_note(author or self.user(), self.run, kind="reproduced", body="Rude")

    def report(self, note=None):
        return file_report(self.run, note=note, client=str(next(self.numbers)), reporter=None, kind="other", body="No")

    def both(self, decide, *args):
        return sorted(at_once(partial(decide, self.one, *args), partial(decide, self.two, *args)))

    def event(self, actor, kind, reason="Why"):
        return moderate_runs(actor, [self.run.id], kind, reason).changed

    def race_two_decisions_on_a_note(self):
        note = self.note()
        assert self.both(hide_note, note, "Why") == self.both(restore_note, note, "Why") == [False, True]

    def race_hiding_and_sending_again(self):
        note = self.note()
        withdraw_note(note.author, note.id)

        def send_again():
            time.sleep(0.02)
            with suppress(HiddenNote):
                self.note(note.author)

        at_once(partial(hide_note, self.one, note, "Why"), send_again)
        assert not note.author.notes.all().public().exists()

    def race_restoring_and_withdrawing(self):
        hide_note(self.one, note := self.note(), "Why")

        def restore():
            with suppress(Refused):
                return restore_note(self.one, note, "Why")

        restored, withdrawn = at_once(restore, partial(withdraw_note, note.author, note.id))
        assert withdrawn and Note.objects.get(id=note.id).is_hidden == (not restored)

    def race_hiding_and_deleting_the_author(self):
        # Deleting an administrator locks their row early.
        note = self.note(User.objects.create_user(f"user{next(self.numbers)}", is_superuser=True))

        def slowly():
            time.sleep(0.05)
            return User.objects.none()

        def hide():
            time.sleep(0.02)
            return hide_note(self.one, note, "Why")

        with patch("accounts.administrators.administrators", slowly):
            hidden, _ = at_once(hide, partial(delete_account, note.author))
        assert hidden and Note.objects.filter(id=note.id, is_hidden=True, author=None).exists()

    def race_a_double_send(self):
        first, second = at_once(*[partial(self.note, self.user())] * 2)
        assert first == second

    def race_two_decisions_on_a_report(self):
        report = self.report()
        decide = [partial(decide_report, self.one, report, DECISIONS[name], "Why") for name in ("retract", "dismiss")]
        retracted, dismissed = at_once(*decide)
        report.refresh_from_db()
        assert retracted != dismissed
        assert (fresh(self.run).is_retracted, report.status == "dismissed") == (retracted, dismissed)
        self.event(self.one, "restored")

    def race_a_report_and_its_note(self):
        report = self.report(note := self.note())
        by_report = partial(decide_report, self.one, report, DECISIONS["suspend_author"], "By the report")
        decided, hidden = at_once(by_report, partial(hide_note, self.two, note, "Directly"))
        assert decided and Note.objects.get(id=note.id).hidden_reason == ("Directly" if hidden else "By the report")

    def race_two_suspensions(self):
        assert self.both(suspend, [self.user()], "Why") == [0, 1]

    def race_events_of_a_run(self):
        at_once(partial(self.event, self.one, "disputed", "A"), partial(self.event, self.two, "disputed", "B"))
        assert {event.reason for event in fresh(self.run).history[-2:]} == {"A", "B"}
        assert self.both(self.event, "dispute_closed") == [0, 1]
        _, restored = at_once(partial(self.event, self.one, "retracted"), partial(self.event, self.two, "restored"))
        assert fresh(self.run).is_retracted == (not restored)
        self.event(self.one, "restored")

    def race_approving_and_declining(self):
        job, _ = request_rerun(self.user(), self.run, "")
        approve = partial(approve_jobs, self.one, [job], "Why", approve_problems=True)
        _, declined = at_once(approve, partial(decline_jobs, self.two, [job], "Why"))
        assert declined.changed and not approve().changed and not self.run.jobs.filter(ended_at=None).exists()

    def race_requesting_and_queueing(self):
        request = partial(request_rerun, self.user(), self.run, "")
        _, queued = at_once(request, partial(queue_reruns, self.one, [self.run], "Why", approve_problems=True))
        job = self.run.jobs.get(ended_at=None)
        assert (queued.changed, job.state) == (1, "waiting")
        assert self.both(lambda actor: decline_jobs(actor, [job], "Why").changed) == [0, 1]

    def race_two_readings(self):
        run = publish_measured(candidate=f"class ModelNew: {next(self.numbers)}", problem="class Model: 'other'")
        assert self.both(lambda actor: mark_code_read(actor, [run], "Why").changed) == [0, 1]
