import pytest

from accounts.models import ApiKey, AuditEntry, User
from attestations.models import Note, Report
from attestations.notes import add_note, withdraw_note
from attestations.reports import file_report
from tests.support.cast import PASSWORD, act, bearer, signed_in
from tests.support.entries import publish_run
from tests.support.web import conforming, page, words

pytestmark = pytest.mark.django_db


def test_a_key_is_shown_once_stored_hashed_and_revocable():
    client = signed_in()
    token = page(client.post("/account/keys/new", {"name": "laptop", "scopes": "catalog:read"})).find(id="key").text
    assert token not in str(list(ApiKey.objects.values())) + client.get("/account").text
    headers = {"Authorization": f"Bearer {token}"}
    me = conforming(client.get("/api/v1/me", headers=headers), "/me")
    assert (me["name"], me["scopes"]) == ("laptop", ["catalog:read"])
    signed_in("other").post(f"/account/keys/{ApiKey.objects.get().id}/revoke")
    assert client.get("/api/v1/me", headers=headers).status_code == 200
    client.post(f"/account/keys/{ApiKey.objects.get().id}/revoke")
    assert conforming(client.get("/api/v1/me", headers=headers), "/me", 401)["code"] == "authentication_failed"


def test_a_session_is_no_key():
    response = signed_in().get("/api/v1/me")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_the_download_has_ones_own_data_and_no_secret():
    client, run = signed_in(), publish_run()
    add_note(client.user, run, kind="reproduced", body="Mine")
    add_note(signed_in("other").user, run, kind="reproduced", body="Theirs")
    file_report(run, client="a", reporter=client.user, kind="other", body="A doubt")
    bearer(client.user)
    response = client.get("/account/data.json")
    data = response.json()
    assert [item["body"] for item in data["notes"] + data["reports"]] == ["Mine", "A doubt"]
    assert (data["email"], len(data["apiKeys"])) == ("user@example.org", 1)
    assert client.user.password not in response.text
    assert ApiKey.objects.get().secret_hash not in response.text


def test_a_deleted_account_loses_its_name_everywhere():
    client, run = signed_in("grace", "moderator"), publish_run()
    add_note(client.user, run, kind="reproduced", body="Stays")
    withdraw_note(client.user, add_note(client.user, run, kind="reproduced", body="Goes").id)
    file_report(run, client="a", reporter=client.user, kind="other", body="A doubt", contact="grace@example.org")
    act(client, [run], "disputed")
    headers = bearer(client.user)
    assert "Your user name is" in words(client.post("/account/delete", {"username": "yes"}))
    client.post("/account/delete", {"username": "grace", "password": PASSWORD})
    assert not User.objects.exists()
    assert client.get("/api/v1/me", headers=headers).status_code == 401
    assert "deleted account" in words(client.get(run.get_absolute_url()))
    kept = str([list(model.objects.values()) for model in (Note, Report, AuditEntry)])
    assert "grace" not in kept
    assert "Goes" not in kept
    assert "deleted account" in signed_in("administrator").get("/admin/accounts/auditentry/").text


def test_a_hidden_note_is_erased_with_its_account_and_cannot_come_back_empty():
    client, moderator = signed_in(), signed_in("moderator")
    note = add_note(client.user, publish_run(), kind="reproduced", body="Rude", environment="Mine")
    act(moderator, [note], "hide")
    client.post("/account/delete", {"username": "user", "password": PASSWORD})
    act(moderator, [note], "restore")
    assert list(Note.objects.values_list("body", "environment")) == [("", "")]
    assert not Note.objects.public().exists()


def test_reloading_the_page_of_a_new_key_makes_no_second_one():
    client, form = signed_in(), {"name": "laptop", "scopes": "catalog:read"}
    client.post("/account/keys/new", form)
    assert "You already have a key with this name" in words(client.post("/account/keys/new", form))
    client.post(f"/account/keys/{ApiKey.objects.get().id}/revoke")
    assert page(client.post("/account/keys/new", form)).find(id="key")
