"""Who may enter the admin, who may leave, and requests that come at a bad moment."""

import pytest
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import Group
from django.db import OperationalError, connection

from accounts.administrators import administrators
from accounts.models import ApiKey, AuditEntry, User
from attestations.models import Member
from tests.accounts.steps import sign_in
from tests.support.cast import PASSWORD, act, bearer, make_user, signed_in
from tests.support.web import words

JOINED = {"date_joined_0": "2026-01-01", "date_joined_1": "00:00"}
FLAGS = ("is_active", "is_staff", "is_superuser")


def edit(client, user, flags, **more):
    form = {"username": user.username, **JOINED, **dict.fromkeys(flags, "on"), **more}
    return client.post(f"/admin/accounts/user/{user.id}/change/", form)


@pytest.mark.any_database
def test_deleting_an_account_says_what_stays_and_takes_the_password(db):
    client = signed_in()
    assert "The runs that you submitted and your public notes stay" in words(client.get("/account/delete"))
    assert "required" in words(client.post("/account/delete", {"username": "user"}))
    guesses = [client.post("/account/delete", {"username": "user", "password": "wrong"}) for _ in range(11)]
    assert "This is not your password" in words(guesses[0])
    assert guesses[-1].status_code == 429
    assert User.objects.exists()


def test_the_last_administrator_stays_whichever_way_is_tried(db):
    client = signed_in("administrator")
    user, own_page = client.user, f"/admin/accounts/user/{client.user.id}"
    User.objects.create_superuser("no-password")
    User.objects.create_superuser("retired", password=PASSWORD, is_active=False)
    leave = {"username": "administrator", "password": PASSWORD}
    assert "without an administrator" in words(client.post("/account/delete", leave))
    refused = [
        client.post(f"{own_page}/delete/", {"post": "yes"}),
        client.post("/admin/accounts/user/", {"action": "delete_selected", "_selected_action": user.id, "post": "yes"}),
        client.post(f"{own_page}/password/", {"usable_password": "false", "unset-password": ""}),
        *(edit(client, user, set(FLAGS) - {flag}) for flag in FLAGS),
    ]
    assert all("without an administrator" in words(reply, 403) for reply in refused)
    assert (list(administrators()), AuditEntry.objects.count()) == ([user], 0)
    successor = make_user("successor", "administrator")
    client.post("/account/delete", leave)
    assert list(administrators()) == [successor]


def test_the_last_administrator_keeps_their_only_way_to_sign_in(db):
    client = signed_in("administrator")
    client.user.set_unusable_password()
    client.user.save()
    client.force_login(client.user)
    github = SocialAccount.objects.create(user=client.user, provider="github", uid="1")
    assert client.post(f"/admin/socialaccount/socialaccount/{github.id}/delete/", {"post": "yes"}).status_code == 403
    assert SocialAccount.objects.exists()


@pytest.mark.any_database
@pytest.mark.parametrize("how", ["left the group", "taken out in the admin", "suspended"])
def test_a_former_moderator_is_out_of_the_admin(db, how):
    former = signed_in("grace", "moderator")
    assert former.get("/admin/health/").status_code == 200
    if how == "left the group":
        former.user.groups.clear()
    elif how == "suspended":
        act(signed_in("administrator"), [former.user], "suspend", model=Member)
    else:
        edit(signed_in("administrator"), former.user, ["is_active", "is_staff"])
        assert not User.objects.get(username="grace").is_staff
    assert {former.get(path).status_code for path in ("/admin/", "/admin/health/")} == {302}
    assert 'href="/admin/"' not in former.get("/account").text


def test_a_moderator_suspends_a_former_moderator_and_no_serving_one(db):
    former, serving = make_user("former", "moderator"), make_user("serving", "moderator")
    Group.objects.get().user_set.remove(former)
    act(signed_in("moderator"), [former, serving], "suspend", model=Member)
    assert list(User.objects.filter(is_suspended=True)) == [former]


@pytest.mark.any_database
@pytest.mark.parametrize(
    "button", ["/account/keys/1/revoke", "/notes/1/withdraw", f"/submit/{'0' * 8}{'-0000' * 4}{'0' * 8}/discard"]
)
def test_a_button_pressed_after_being_signed_out_ends_at_a_page_that_explains(db, client, button):
    make_user("ada", "user")
    assert client.post(button).url == f"/accounts/login/?next={button}"
    assert "press the button again" in words(sign_in(client, next=button))


@pytest.mark.any_database
def test_a_visitor_who_opens_a_buttons_address_gets_a_page_and_a_program_a_problem(db, client):
    assert "belongs to a button" in words(client.get("/score.csv"), 405)
    assert client.get("/api/v1/resolve/kernel").json()["status"] == 405


def test_a_key_reads_while_nothing_can_be_written(db, client):
    def full_disk(execute, sql, *rest):
        if sql.startswith(("UPDATE", "INSERT")):
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    headers = bearer(make_user())
    with connection.execute_wrapper(full_disk):
        assert client.get("/api/v1/me", headers=headers).status_code == 200
    assert ApiKey.objects.get().last_used_on is None
    client.get("/api/v1/me", headers=headers)
    assert ApiKey.objects.get().last_used_on


def test_requests_at_once_leave_one_key_one_account_and_one_administrator(migrated_site):
    outcomes = migrated_site.python("from tests.accounts.races import run; print(run())")
    assert outcomes == str({"keys": 1, "sign_ups": 1, "deletions": 1, "demotions": 1, "read_beside_a_writer": 200})
