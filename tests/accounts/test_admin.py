import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.admin.models import LogEntry

from accounts.models import AuditEntry, User
from tests.support.cast import PASSWORD, make_user, signed_in
from tests.support.web import words

pytestmark = pytest.mark.django_db

PASSWORDS = {"usable_password": "true", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def administrator():
    return signed_in("administrator")


def edit(client, user, **fields):
    form = {"username": user.username, "is_active": "on", "date_joined_0": "2026-01-01", "date_joined_1": "00:00"}
    assert client.post(f"/admin/accounts/user/{user.id}/change/", form | fields).status_code == 302


def address_of(user):
    return EmailAddress.objects.create(user=user, email=user.email, primary=True)


def test_adding_a_user_and_setting_a_password_are_audited(administrator):
    administrator.post("/admin/accounts/user/add/", {"username": "grace"} | PASSWORDS)
    user = User.objects.get(username="grace")
    administrator.post(f"/admin/accounts/user/{user.id}/password/", PASSWORDS)
    logged = AuditEntry.objects.filter(actor=administrator.user, target=f"user {user.id}").order_by("id")
    assert [entry.action for entry in logged] == ["added", "edited"]
    assert "Changed: password" in words(administrator.get(f"/admin/accounts/user/{user.id}/history/", follow=True))


def test_what_needs_no_editing_has_no_admin(administrator):
    for path in ("auth/group", "socialaccount/socialapp", "socialaccount/socialtoken"):
        assert administrator.get(f"/admin/{path}/").status_code == 404


@pytest.mark.parametrize("by", ["its owner", "its page", "the list"])
def test_no_log_keeps_the_name_of_a_deleted_account(administrator, by):
    owner = signed_in("grace", "user")
    user, address = owner.user, address_of(owner.user)
    connection = SocialAccount.objects.create(user=user, provider="github", uid="1")
    edit(administrator, user, first_name="G")
    administrator.post(f"/admin/account/emailaddress/{address.id}/change/", {"verified": "on"})
    administrator.post(f"/admin/socialaccount/socialaccount/{connection.id}/delete/", {"post": "yes"})
    if by == "its owner":
        owner.post("/account/delete", {"username": "grace", "password": PASSWORD})
    elif by == "its page":
        administrator.post(f"/admin/accounts/user/{user.id}/delete/", {"post": "yes"})
    else:
        chosen = {"action": "delete_selected", "_selected_action": user.id, "post": "yes"}
        administrator.post("/admin/accounts/user/", chosen)
    assert not User.objects.filter(id=user.id).exists()
    assert "grace" not in str([*LogEntry.objects.values(), *AuditEntry.objects.values()])
    assert AuditEntry.objects.count() == 3 + (by != "its owner")


def test_the_admin_cannot_part_an_address_from_the_one_in_force(administrator):
    user = make_user()
    edit(administrator, user, email="first@example.org")
    user.refresh_from_db()
    address = address_of(user)
    edit(administrator, user, email="second@example.org")
    administrator.post(f"/admin/account/emailaddress/{address.id}/change/", {"user": user.id, "email": "x@example.org"})
    assert User.objects.get(id=user.id).email == EmailAddress.objects.get(primary=True).email == "first@example.org"


@pytest.mark.parametrize(
    ("path", "action", "keys"),
    [
        ("runs/run", "retracted", ["x", ""]),
        ("runs/operation", "warned", ["a\0"]),
        ("attestations/report", "dismiss", ["x", "", "9" * 30]),
        ("accounts/user", "delete_selected", ["x"]),
    ],
)
def test_a_malformed_selection_is_a_bad_request(administrator, path, action, keys):
    for key in keys:
        assert administrator.post(f"/admin/{path}/", {"action": action, "_selected_action": key}).status_code == 400
