"""Every write, tried by every role."""

from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.db import transaction

from accounts.models import ApiKey, AuditEntry, User
from attestations.models import Member, Note, Report
from attestations.notes import add_note
from attestations.reports import file_report
from reruns.jobs.decisions import queue_reruns
from reruns.models import Job, ReviewedFile
from runs.catalog.lifecycle import append_event
from runs.models import Operation, Run
from tests.support.cast import PASSWORD, ROLES, act, bearer, make_user, signed_in
from tests.support.entries import publish_run
from tests.support.reruns import publish_measured

# What each of these writes stores is tested on both databases in the other files here.
pytestmark = [pytest.mark.django_db, pytest.mark.any_database]

STAFF = {"moderator", "administrator"}
IN_GOOD_STANDING = STAFF | {"user"}
SIGNED_IN = IN_GOOD_STANDING | {"suspended"}
TEXT = {"kind": "other", "body": "Text"}

PUBLIC_WRITES = {
    "add a note": (IN_GOOD_STANDING, lambda c, w: c.post(f"/runs/{w.run.id}/notes/new", TEXT | {"kind": "reproduced"})),
    "add a note by API": (
        IN_GOOD_STANDING,
        lambda c, w: c.post(
            f"/api/v1/runs/{w.run.id}/attestations",
            {"type": "reproduced", "body": "x"},
            "application/json",
            headers=w.headers,
        ),
    ),
    "withdraw one's note": (SIGNED_IN, lambda c, w: c.post(f"/notes/{w.own_note.id}/withdraw")),
    "withdraw another's note": (set(), lambda c, w: c.post(f"/notes/{w.note.id}/withdraw")),
    "report a run": (IN_GOOD_STANDING | {"visitor"}, lambda c, w: c.post(f"/runs/{w.run.id}/report", TEXT)),
    "report a note": (IN_GOOD_STANDING | {"visitor"}, lambda c, w: c.post(f"/notes/{w.note.id}/report", TEXT)),
    "request a rerun": (IN_GOOD_STANDING, lambda c, w: c.post(f"/runs/{w.measured.id}/reruns/new", {"motive": ""})),
    "make a key": (IN_GOOD_STANDING, lambda c, w: c.post("/account/keys/new", {"name": "k", "scopes": "catalog:read"})),
    "revoke one's key": (SIGNED_IN, lambda c, w: c.post(f"/account/keys/{ApiKey.objects.get().id}/revoke")),
    "delete one's account": (
        # The administrator is the site's last.
        SIGNED_IN - {"administrator"},
        lambda c, w: c.post("/account/delete", {"username": w.role, "password": PASSWORD}),
    ),
    "delete another's account": (
        {"administrator"},
        lambda c, w: c.post(f"/admin/accounts/user/{w.note.author_id}/delete/", {"post": "yes"}),
    ),
}


def world(client, role):
    """Rows in each state, so that every action has something to change."""
    run, marked = publish_run(100_000), publish_run(200_000, operation="Marked", code=b"other")
    for kind in ("retracted", "disputed", "withheld", "warned"):
        append_event(Run, [marked.id], kind, "Before")
    impossible = [publish_run(latency, operation="Impossible", size=2**30) for latency in (1, 2)]
    append_event(Run, [impossible[0].id], "cleared", "Before")
    measured = publish_measured(candidate="class ModelNew: pass")
    queue_reruns(
        make_user("first", "moderator"), [publish_measured(problem="# Other")], "Before", approve_problems=True
    )
    Job.objects.update(state="requested")
    publish_measured(problem="# Other", compile_mode="default")
    append_event(Operation, [marked.operation_id], "warned", "Before")
    author, banned = make_user("author"), make_user("banned", "suspended")
    note = add_note(author, run, kind="reproduced", body="Theirs")
    Note.objects.create(run=run, kind="reproduced", body="Hidden", is_hidden=True)
    for about in (None, note):
        file_report(run, note=about, client="a", reporter=None, **TEXT)
    owner = client.user or banned
    own_note = Note.objects.create(run=run, author=owner, kind="reproduced", body="Own")
    headers = bearer(owner)
    return SimpleNamespace(
        run=run, measured=measured, note=note, own_note=own_note, role=role, headers=headers if client.user else {}
    )


_WRITTEN = (Run, Operation, Note, Report, User, Job, ReviewedFile)


def state():
    keys = list(ApiKey.objects.values_list("id", "revoked_at"))
    return keys, [list(model.objects.order_by("pk").values()) for model in _WRITTEN]


def changes(write):
    with transaction.atomic():
        before, logged = state(), AuditEntry.objects.count()
        assert write().status_code < 500
        result = state() != before, AuditEntry.objects.count() > logged
        transaction.set_rollback(True)
    return result


@pytest.mark.parametrize("role", ROLES)
def test_who_may_write_on_the_site(role):
    client = signed_in(role)
    things, cookies = world(client, role), client.cookies.output(attrs=[], header="", sep=";")
    done = set()
    for name, (_, write) in PUBLIC_WRITES.items():
        client.cookies.load(cookies)
        if changes(lambda write=write: write(client, things))[0]:
            done.add(name)
    assert done == {name for name, (roles, _) in PUBLIC_WRITES.items() if role in roles}


@pytest.mark.parametrize("role", ROLES)
def test_only_staff_may_moderate_and_each_action_is_logged(role):
    client = signed_in(role)
    world(client, role)
    results = {
        (model, action.__name__): changes(lambda m=model, a=action: act(client, list(m.objects.all()), a.__name__))
        for model in (Run, Operation, Report, Note, Member, Job)
        for action in admin.site.get_model_admin(model).actions
    }
    assert len(results) >= 22
    assert {name for name, result in results.items() if result != (role in STAFF, role in STAFF)} == set()


def test_a_suspended_user_is_refused_before_typing_a_report():
    client, run = signed_in("suspended"), publish_run()
    note = add_note(make_user(), run, kind="reproduced", body="Theirs")
    for path in (f"/runs/{run.id}/report", f"/notes/{note.id}/report"):
        response = client.get(path)
        assert (response.status_code, "suspended" in response.text, "<textarea" in response.text) == (403, True, False)
