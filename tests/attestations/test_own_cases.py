"""A moderator who is a party to a decision."""

import pytest

from accounts.models import AuditEntry, User
from attestations.models import Note, Report
from attestations.notes import add_note
from attestations.reports import file_report
from reruns.jobs.queueing import request_rerun
from reruns.models import Job, ReviewedFile
from runs.catalog.lifecycle import append_event
from runs.catalog.verify import find_differences
from runs.manifests.provenance import Provenance
from runs.models import Operation, Run, RunEvent
from sources.models import Submitter
from tests.support.cast import act, make_user, signed_in
from tests.support.entries import fresh, publish_run
from tests.support.reruns import FakeRunner, make_result, publish_measured
from tests.support.submissions import published
from tests.support.web import words

pytestmark = pytest.mark.django_db

REFUSAL = "another moderator must decide"
DISCLOSURE = "by a moderator who is a party to it"


@pytest.fixture
def moderator():
    return signed_in("moderator")


def run_of(user, **changes):
    Submitter.objects.get_or_create(user=user, owner=user.username)
    return publish_run(provenance=Provenance(owner=user.username), **changes)


def report_on(run, reporter=None, note=None):
    return file_report(run, note=note, client="a", reporter=reporter, kind="other", body="Wrong")


def after(kind, row):
    append_event(type(row), [row.pk], kind, "Earlier")
    return row


def note_by(author, run, **state):
    note = add_note(author, run, kind="could_not_reproduce", body="Slower here")
    Note.objects.filter(id=note.id).update(**state)
    return note


def request_by(user):
    run = publish_measured()
    ReviewedFile.objects.create(digest=run.implementation.source_file_id, role="problem")
    return request_rerun(user, run, "")[0]


CASES = {
    "restoring their run": ("restored", lambda me: after("retracted", run_of(me))),
    "closing its dispute": ("dispute_closed", lambda me: after("disputed", run_of(me))),
    "removing its warning": ("warning_removed", lambda me: after("warned", run_of(me))),
    "removing its operation's warning": ("warning_removed", lambda me: after("warned", run_of(me).operation)),
    "clearing its hold": ("cleared", lambda me: run_of(me, latency=1)),
    "dismissing a report on it": ("dismiss", lambda me: report_on(run_of(me))),
    "hiding a note on it": ("hide", lambda me: note_by(make_user(), run_of(me))),
    "restoring their note": ("restore", lambda me: note_by(me, publish_run(), is_hidden=True)),
    "dismissing a report on their note": ("dismiss", lambda me: report_on(run := publish_run(), note=note_by(me, run))),
    "upholding their report": ("retract", lambda me: report_on(publish_run(), reporter=me)),
    "approving their request": ("approve", request_by),
}


def everything():
    tables = (Run, Operation, RunEvent, Note, Report, Job, ReviewedFile, AuditEntry)
    return [list(table.objects.order_by("pk").values()) for table in tables]


@pytest.mark.any_database
@pytest.mark.parametrize(("action", "make_row"), CASES.values(), ids=CASES)
def test_a_party_decides_only_with_nobody_else_there_and_then_in_public(client, moderator, action, make_row):
    row, other = make_row(moderator.user), make_user("other", "moderator")
    before = everything()
    assert REFUSAL in act(moderator, [row], action).text
    assert everything() == before
    User.objects.filter(id=other.id).update(is_suspended=True)
    assert "done for 1" in act(moderator, [row], action).text
    assert words(client.get(Run.objects.get().get_absolute_url())).count(DISCLOSURE) == 1


@pytest.mark.any_database
def test_a_moderator_takes_down_their_own_note_and_run_as_any_user_can(moderator):
    make_user("other", "moderator")
    run = run_of(moderator.user)
    assert "done for 1" in act(moderator, [note_by(moderator.user, run)], "hide").text
    assert "done for 1" in act(moderator, [run], "retracted").text
    # A second reason would replace the first on the run's page.
    assert REFUSAL in act(moderator, [run], "retracted", "Kinder words").text
    assert [event.kind for event in fresh(run).history] == ["retracted"]


def test_only_the_own_runs_of_a_selection_are_refused(moderator):
    other = signed_in("administrator")
    own, theirs = run_of(moderator.user), publish_run(name="Theirs")
    append_event(Run, [own.id, theirs.id], "retracted", "Wrong")
    said = act(moderator, [own, theirs], "restored").text
    assert f"Run {own.id} was not changed" in said and "done for 1" in said
    assert (fresh(own).is_retracted, fresh(theirs).is_retracted) == (True, False)
    act(other, [own], "restored")
    assert [event.kind for event in fresh(own).history] == ["retracted", "restored"]
    assert list(find_differences()) == []


@pytest.mark.any_database
def test_of_two_moderators_the_reported_one_gives_way_to_the_reporter(moderator):
    reporter = signed_in("reporter", "moderator")
    report = report_on(run := run_of(moderator.user), reporter=reporter.user)
    assert REFUSAL in act(moderator, [report], "dismiss").text
    assert "done for 1" in act(reporter, [report], "dispute").text
    assert DISCLOSURE in fresh(run).history[-1].reason


@pytest.mark.any_database
def test_a_moderator_neither_vouches_for_their_own_code_nor_retracts_its_rerun(moderator):
    candidate = "class ModelNew: pass"
    (own,) = published(moderator, make_result(candidate=candidate))
    with_the_same_code = publish_measured(2_000_000, candidate=candidate)
    for run, action in ((own, "approve_problem"), (own, "code_read"), (with_the_same_code, "code_read")):
        assert REFUSAL in act(moderator, [run], action).text
    assert not ReviewedFile.objects.exists() and not Job.objects.exists()
    assert FakeRunner().rerun(fresh(own), 3_000_000) == "not_reproduced"
    assert REFUSAL in act(moderator, [own.reruns.get().run], "retracted").text
