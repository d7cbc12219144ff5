"""The reply says what really happened."""

import pytest
from django.test import Client

from attestations.models import Note
from attestations.notes import add_note, withdraw_note
from attestations.reports import file_report
from runs.catalog.lifecycle import retract
from tests.support.cast import act, bearer, make_user, signed_in
from tests.support.entries import fresh, publish_run
from tests.support.web import page, words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


@pytest.fixture
def run():
    return publish_run()


@pytest.fixture
def moderator():
    return signed_in("moderator")


def post(run, headers, **fields):
    body = {"type": "reproduced", "body": "Same here", **fields}
    return Client().post(f"/api/v1/runs/{run.id}/attestations", body, "application/json", headers=headers)


def told(response):
    return page(response).select_one(".messagelist").get_text(" ")


@pytest.mark.parametrize(
    ("decision", "kind"), [("dispute", "disputed"), ("retract", "retracted"), ("withhold", "withheld")]
)
def test_a_second_reason_reaches_the_history_once(moderator, run, decision, kind):
    act(moderator, [run], kind, "First")
    act(moderator, [file_report(run, client="a", reporter=None, kind="other", body="Wrong")], decision, "Second")
    assert "only your reason was added" in told(act(moderator, [run], kind, "Third"))
    assert "done for 0" in told(act(moderator, [run], kind, "Third"))
    assert [event.reason for event in fresh(run).history] == ["First", "Second", "Third"]


def test_retracting_twice_from_python_still_adds_nothing(run):
    assert (retract(run, "First"), retract(run, "Second")) == (True, False)


@pytest.mark.parametrize(
    ("decision", "undo", "then", "now"),
    [
        ("retract", "restored", "was retracted", "has since been restored. A mistake"),
        ("dispute", "dispute_closed", "was marked as disputed", "has since been closed"),
        ("withhold", "released", "were withheld", "have since been released"),
        ("warn", "warning_removed", "was put on the run", "has since been taken down"),
        ("hide_note", "restore", "was hidden", "has since been restored"),
    ],
)
def test_a_reporter_learns_that_a_decision_was_undone(moderator, run, decision, undo, then, now):
    reporter = signed_in()
    note = add_note(make_user("author"), run, kind="reproduced", body="Hm") if decision == "hide_note" else None
    report = file_report(run, note=note, client="a", reporter=reporter.user, kind="other", body="Wrong")
    act(moderator, [report], decision)
    assert then in words(reporter.get(report.private_url))
    act(moderator, [note or run], undo, "A mistake")
    for path in (report.private_url, "/account"):
        said = words(reporter.get(path))
        assert now in said and then not in said


def test_an_undoing_says_what_is_still_in_the_way(moderator):
    old = publish_run(external_id="a")
    new = publish_run(2_000_000, external_id="a", observed="2026-02-01T00:00:00.000Z")
    act(moderator, [old, new], "withheld")
    assert "another withheld run has it too: 1" in told(act(moderator, [old], "released"))
    act(moderator, [old], "retracted")
    assert "as superseded: 1" in told(act(moderator, [old], "restored"))


def test_a_row_that_has_left_the_list_is_not_reported_as_done(moderator, run):
    data = {"action": "restored", "_selected_action": run.id, "reason": "Fine"}
    assert "Nothing was changed" in told(moderator.post("/admin/runs/run/?is_retracted__exact=1", data, follow=True))


def test_hidden_words_stay_hidden_when_they_are_withdrawn_and_sent_again(moderator, run):
    author = signed_in()
    headers, note = bearer(author.user), add_note(author.user, run, kind="reproduced", body="Same here")
    act(moderator, [note], "hide")
    assert (reply := post(run, headers)).status_code == 409 and reply.json()["code"] == "note_hidden"
    author.post(f"/notes/{note.id}/withdraw")
    assert "withdrawn already" in author.post(f"/notes/{note.id}/withdraw", follow=True).text
    for changes in ({}, {"body": "same \u200b HERE"}, {"type": "environment_note", "observedNs": 5000}):
        assert post(run, headers, **changes).status_code == 409
    form = author.post(f"/runs/{run.id}/notes/new", {"kind": "reproduced", "body": "Same here"})
    assert "a moderator has hidden it" in words(form, 409)
    said = told(act(moderator, [note], "restore"))
    assert "Its author has withdrawn it" in said and "done" not in said
    assert not Note.objects.public().exists()
    assert post(run, headers, body="In other words").status_code == 201


def test_hiding_a_reported_note_hides_the_copy_that_took_its_place(moderator, run):
    author = make_user()
    note, other = (add_note(author, run, kind="reproduced", body=body) for body in ("Rude", "Polite"))
    report = file_report(run, note=note, client="a", reporter=None, kind="other", body="Rude")
    withdraw_note(author, note.id)
    add_note(author, run, kind="reproduced", body="Rude")
    act(moderator, [report], "hide_note")
    assert list(Note.objects.public()) == [other]


def test_the_api_refuses_what_it_would_drop_or_misread(run):
    headers = bearer(make_user())
    for name, value in [("observedNS", 1500), ("observedNs", 0.0136), ("observedNs", 0.6), ("body", "\u200b \u3164")]:
        reply = post(run, headers, **{name: value})
        assert (reply.status_code, reply.json()["detail"].partition(":")[0]) == (422, name)
    assert not Note.objects.exists()


def test_the_api_takes_a_note_as_it_gives_one(client, run):
    post(run, bearer(make_user()), environmentSummary="\u200b")
    (given,) = client.get(f"/api/v1/runs/{run.id}").json()["attestations"]
    assert (given["observedNs"], given["evidenceUrl"], given["environmentSummary"]) == (None, None, None)
    assert post(run, bearer(make_user("other")), **given).status_code == 201
    assert [note.author_name for note in Note.objects.order_by("id")] == ["user", "other"]


def test_the_form_refuses_less_than_a_nanosecond(run):
    fields = {"kind": "reproduced", "body": "Same here", "latency": "0.6 ns"}
    assert "between one nanosecond and" in words(signed_in().post(f"/runs/{run.id}/notes/new", fields))
