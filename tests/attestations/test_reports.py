from unittest import mock

import pytest
from django.test import Client

from attestations.models import Report
from attestations.notes import add_note
from attestations.report_mail import mail_new_reports
from tests.support.cast import act, make_user, signed_in
from tests.support.commands import run_command
from tests.support.entries import publish_run
from tests.support.web import page, words

pytestmark = pytest.mark.django_db


def report(run, body="A secret doubt", client=None, address="127.0.0.1", **headers):
    data = {"kind": "incorrect_result", "body": body}
    return (client or Client(REMOTE_ADDR=address)).post(f"/runs/{run.id}/report", data, headers=headers)


def test_the_private_link_shows_the_outcome_and_nothing_else_shows_the_report(client):
    run = publish_run()
    link = report(run)["Location"]
    assert report(run)["Location"] == link
    filed = Report.objects.get()
    assert filed.reference in words(client.get(link))
    assert "secret" not in client.get(run.get_absolute_url()).text + client.get(f"/api/v1/runs/{run.id}").text
    assert client.get(f"/reports/{filed.reference}").status_code == 404
    act(signed_in("moderator"), [filed], "dismiss", "The figure is upstream's")
    assert "Nothing was changed. The figure is upstream's" in words(client.get(link))


def test_a_users_reports_and_hidden_notes_show_their_outcome_on_the_account_page():
    client, moderator, run = signed_in(), signed_in("moderator"), publish_run()
    note = add_note(client.user, run, kind="reproduced", body="Buy now")
    client.post(f"/notes/{note.id}/report", {"kind": "other", "body": "Spam"})
    act(moderator, [Report.objects.get(note=note)], "hide_note", "An advertisement")
    said = words(client.get("/account"))
    assert "Hidden by a moderator. An advertisement" in said
    assert "The note was hidden." in said
    assert "Buy now" not in client.get(run.get_absolute_url()).text + client.get(f"/api/v1/runs/{run.id}").text


def test_one_client_behind_a_proxy_cannot_use_up_a_runs_reports(settings):
    settings.PROXY_COUNT = 1
    run = publish_run()
    statuses = [report(run, str(n), x_forwarded_for=f"203.0.113.{n}, 192.0.2.1").status_code for n in range(11)]
    assert statuses == [302] * 10 + [429]
    assert report(run, x_forwarded_for="192.0.2.2").status_code == 302
    assert Report.objects.count() == 11


def test_the_queue_has_open_reports_oldest_first_grouped_by_run(django_assert_max_num_queries):
    first, second, moderator = publish_run(100_000, "First"), publish_run(200_000, "Second"), signed_in("moderator")
    for run, body in ((first, "done"), (second, "a"), (first, "b"), (second, "c")):
        report(run, body)
    act(moderator, [Report.objects.get(body="done")], "resolve")
    with django_assert_max_num_queries(7):
        groups = page(moderator.get("/admin/attestations/report/")).select(".queue tbody")
    assert [[body.text for body in group.select("p")] for group in groups] == [["a", "c"], ["b"]]
    assert "200.0 µs · rank 2 of 2" in " ".join(groups[0].th.text.split())


def test_each_report_is_in_one_digest_even_if_mail_fails_first(mailoutbox):
    make_user("moderator")
    make_user("user")
    report(publish_run())
    with mock.patch("accounts.mail.send_mass_mail", side_effect=OSError), pytest.raises(OSError):
        mail_new_reports()
    assert [run_command("send_report_digest") for _ in range(2)] == [f"New reports mailed: {n}.\n" for n in (1, 0)]
    [mail] = mailoutbox
    assert mail.to == ["moderator@example.org"]
    assert Report.objects.get().reference in mail.body
