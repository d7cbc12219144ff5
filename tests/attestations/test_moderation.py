import pytest
from django.contrib.auth.models import Group
from django.db import DatabaseError, transaction

from accounts.models import AuditEntry, User
from attestations.models import Member, Note, Report
from attestations.moderators import PERMISSIONS
from attestations.notes import add_note
from attestations.reports import file_report
from runs.catalog.verify import find_differences
from runs.models import Run
from runs.publish import publish
from tests.support.cast import act, make_user, signed_in
from tests.support.commands import imported, run_command
from tests.support.entries import FULL_SOFTWARE, SAMPLES, fresh, make_entry, publish_run, stored, then_an_empty_database
from tests.support.web import conforming, words

pytestmark = pytest.mark.django_db

SECRET = b"password = 'leaked'\n"


@pytest.fixture
def moderator():
    return signed_in("moderator")


def test_a_retracted_run_leaves_every_list_and_its_page_says_why(client, moderator):
    leader, second = publish_run(100_000, "Cheat"), publish_run(200_000, "Honest")
    act(moderator, [leader], "retracted", "It skips the work")
    for url in ("/", leader.operation.get_absolute_url(), second.get_absolute_url()):
        assert "Cheat" not in words(client.get(url))
    assert fresh(second).rank == 1
    act(moderator, [leader], "restored", "It does not")
    assert fresh(leader).rank == 1
    said = words(client.get(f"/runs/{leader.digest}", follow=True))
    assert "retracted It skips the work" in said
    assert "restored It does not" in said
    logged = AuditEntry.objects.filter(actor=moderator.user, target=f"run {leader.id}").order_by("id")
    assert [(entry.action, entry.reason) for entry in logged] == [
        ("retracted", "It skips the work"),
        ("restored", "It does not"),
    ]


@pytest.mark.parametrize("extension", ["txt", "bib", "json"])
def test_a_retracted_runs_citation_says_why(client, moderator, extension):
    run = publish_run()
    act(moderator, [run], "retracted", "It skips\nthe work.")
    assert "Retracted: It skips the work. Workload" in client.get(f"/runs/{run.id}/citation.{extension}").text


def test_the_page_that_asks_for_a_reason_names_the_runs(moderator):
    run = publish_run(100_000, "Cheat")
    asked = moderator.post("/admin/runs/run/", {"action": "retracted", "_selected_action": run.id})
    assert f"{run.operation.title} · Cheat · {run.group.environment.gpu}" in asked.text


def test_a_report_stays_open_if_the_notes_author_cannot_be_suspended(moderator):
    run, reports = publish_run(), {}
    for name, role in {"peer": "moderator", "root": "administrator", "gone": "user", "user": "user"}.items():
        note = add_note(make_user(name, role), run, kind="reproduced", body=name)
        reports[name] = file_report(run, note=note, client="a", reporter=None, kind="other", body="Rude")
    again = file_report(run, note=note, client="b", reporter=None, kind="other", body="Its author is suspended by now")
    User.objects.get(username="gone").delete()
    said = act(moderator, [*reports.values(), again], "suspend_author").text
    assert f"{reports['peer'].reference} is still open, and nothing was changed. Only an administrator can" in said
    assert (said.count("is still open"), "done for 2." in said, "Left alone" in said) == (3, True, False)
    assert {report.note.body for report in Report.objects.filter(status="open")} == {"peer", "root", "gone"}
    assert [note.body for note in Note.objects.filter(is_hidden=True)] == ["user"]


@pytest.mark.parametrize("reason", ["  ", "\u200b", "\u2060 \ufeff\u3164"])
def test_nothing_happens_without_a_reason(moderator, reason):
    run = publish_run()
    assert "This field is required" in act(moderator, [run], "retracted", reason).text
    assert not fresh(run).history


def test_a_withheld_file_is_gone_from_every_run_that_shares_it(client, moderator):
    run = publish_run(100_000, code=SECRET, samples=SAMPLES, software=FULL_SOFTWARE)
    sibling = publish_run(200_000, "Other", code=SECRET, gpu="T4", samples=b"[2]", software=FULL_SOFTWARE)
    act(moderator, [run], "withheld")
    for each in (run, sibling):
        assert "leaked" not in client.get(each.get_absolute_url()).text
        assert fresh(each).evidence == "reported"
    for digest in (run.implementation.source_file_id, run.samples_file_id):
        assert client.get(f"/artifacts/{digest}").status_code == 410
    assert list(find_differences()) == []
    act(moderator, [run], "released")
    assert "leaked" in client.get(sibling.get_absolute_url()).text
    assert fresh(sibling).evidence == "reproducible"


def test_the_list_of_runs_gives_a_moderator_the_warnings_of_each(moderator):
    run = publish_run()
    for action in ("warned", "withheld", "disputed"):
        act(moderator, [run], action)
    assert "disputed, warning, files withheld" in words(moderator.get("/admin/runs/run/"))


def test_moderation_survives_an_export_and_a_re_import(client, moderator, tmp_path):
    actions = ("disputed", "warned", "retracted", "withheld")
    entries = [make_entry(100 + number, action, code=SECRET) for number, action in enumerate(actions)]

    def pages():
        return [words(client.get(stored(entry).get_absolute_url())) for entry in entries]

    with then_an_empty_database():
        publish(entries)
        for entry, action in zip(entries, actions, strict=True):
            act(moderator, [stored(entry)], action, f"Why it was {action}")
        act(moderator, [stored(entries[0]).operation], "warned", "The problem is degenerate")
        before = pages()
        run_command("export_catalog", tmp_path / "catalog.jsonl")
    assert '"Artifact"' not in (tmp_path / "catalog.jsonl").read_text()
    imported("manifests", tmp_path / "catalog.jsonl")
    assert pages() == before
    publish(entries)
    assert pages() == before
    assert all(f"Why it was {action}" in said for action, said in zip(actions, before, strict=True))
    assert "The problem is degenerate" in words(client.get(publish_run(999_000, "Later").get_absolute_url()))
    dossier = conforming(client.get(f"/api/v1/runs/{entries[0].run.id}"), "/runs/{idOrDigest}")
    assert dossier["lifecycle"]["disputed"]["reason"] == "Why it was disputed"
    assert list(find_differences()) == []


def test_the_second_moderator_on_a_report_changes_nothing(moderator):
    run = publish_run()
    report = file_report(run, client="a", reporter=None, kind="other", body="Wrong")
    act(moderator, [report], "dismiss")
    assert "already handled" in act(signed_in("second", "moderator"), [report], "retract").text
    assert (Report.objects.get().status, fresh(run).is_retracted) == ("dismissed", False)
    assert AuditEntry.objects.filter(target__startswith="report").count() == 1


def test_a_moderator_cannot_suspend_staff_or_learn_an_address(moderator):
    users = [make_user("administrator"), make_user("second", "moderator"), make_user("user")]
    act(moderator, users, "suspend", model=Member)
    assert [user.username for user in User.objects.filter(is_suspended=True)] == ["user"]
    for path in ("", f"{users[2].id}/change/", "?q=example.org"):
        assert "@example.org" not in moderator.get(f"/admin/attestations/member/{path}").text
    assert moderator.get("/admin/attestations/member/?email__startswith=u").status_code == 400
    assert moderator.get("/admin/accounts/user/").status_code == 403


def test_a_suspended_moderator_cannot_moderate(moderator):
    run = publish_run()
    act(signed_in("administrator"), [moderator.user], "suspend", model=Member)
    assert act(moderator, [run], "retracted").redirect_chain[0][0].startswith("/admin/login/")
    assert not fresh(run).history


def test_the_moderators_group_has_just_its_permissions(moderator):
    assert moderator.user.get_all_permissions() == set(PERMISSIONS)
    assert not Group.objects.get().permissions.filter(codename__regex="^(add|change|delete)_").exists()


def test_not_even_an_administrator_can_edit_or_delete_a_run():
    run, client = publish_run(), signed_in("administrator")
    for path in (f"{run.id}/change/", f"{run.id}/delete/", "add/"):
        assert client.post(f"/admin/runs/run/{path}", {"rank": 5, "post": "yes"}).status_code == 403
    act(client, [run], "delete_selected")
    assert Run.objects.get().rank == 1


@pytest.mark.parametrize("change", [lambda rows: rows.update(reason="Other"), lambda rows: rows.delete()])
def test_the_audit_log_is_append_only(moderator, change):
    with pytest.raises(DatabaseError, match="never change"), transaction.atomic():
        change(AuditEntry.objects.all())
