"""Confirming addresses and recovering accounts, with a real mail server."""

import pytest
from allauth.account.models import EmailAddress
from django.test import Client

from accounts.mail import mail_administrators
from accounts.models import User
from tests.accounts.steps import NEW_PASSWORD, ask_for_reset, manage, member, reset, sign_in, sign_up, who_is
from tests.support.cast import PASSWORD, bearer, make_user, signed_in
from tests.support.web import words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]

ADA, TYPO, SECOND = "ada@example.org", "adda@example.org", "second@example.org"


def correct(client, email):
    return client.post("/accounts/confirm-email/", {"email": email}, follow=True)


def test_a_confirmed_address_resets_the_password_once_and_its_owner_is_told(mail, client):
    sign_up(client)
    assert who_is(client) is None
    client.post(mail.link(ADA))
    assert who_is(client) == "ada"
    key = bearer(User.objects.get())
    ask_for_reset(ADA.upper())
    link = mail.link(ADA)
    assert client.get("/api/v1/me", headers=key).status_code == 200
    assert [reset(link), reset(link)] == [True, False]
    assert "password has been reset" in mail.take(ADA)[0]
    assert who_is(client) is None
    assert client.get("/api/v1/me", headers=key).status_code == 401
    sign_in(client, password=NEW_PASSWORD)
    assert who_is(client) == "ada"


def test_a_new_account_is_confirmed_from_any_device(mail, client):
    sign_up(Client())
    client.post(mail.link(ADA))
    assert who_is(client) is None
    sign_in(client)
    assert who_is(client) == "ada"


def test_whoever_reads_a_mistyped_second_address_can_neither_confirm_it_nor_reset(mail):
    manage(member(), "add", TYPO)
    assert f"{TYPO} was added" in mail.take(ADA)[0]
    link = mail.link(TYPO)
    for stranger in (Client(), signed_in("stranger", "user")):
        assert "sign in to the account that gave it" in words(stranger.post(link, follow=True))
    ask_for_reset(TYPO)
    [text] = mail.take(TYPO)
    assert "No account has confirmed" in text
    assert "/reset/key/" not in text


def test_a_second_address_is_confirmed_on_another_device_by_signing_in(mail, client):
    manage(member(), "add", SECOND)
    link = mail.link(SECOND)
    assert client.get(link).url == f"/accounts/login/?next={link.replace(':', '%3A')}"
    assert "Please confirm" in words(sign_in(client, next=link))
    client.post(link)
    ask_for_reset(SECOND)
    assert reset(mail.link(SECOND))


@pytest.mark.parametrize("made_by", ["sign-up", "createsuperuser"])
def test_an_unconfirmed_first_address_resets_nothing(mail, made_by):
    sign_up(Client()) if made_by == "sign-up" else make_user("ada", "administrator")
    ask_for_reset(ADA)
    assert "No account has confirmed" in mail.take(ADA)[-1]


@pytest.mark.parametrize("change", ["password", "address removed", "address no longer confirmed"])
def test_a_reset_link_ends_with_a_change(mail, change):
    owner = member()
    second = EmailAddress.objects.create(user=owner.user, email=SECOND, verified=True)
    ask_for_reset(SECOND)
    link = mail.link(SECOND)
    if change == "password":
        passwords = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
        owner.post("/accounts/password/change/", passwords)
    elif change == "address removed":
        manage(owner, "remove", SECOND)
    else:
        signed_in("administrator").post(f"/admin/account/emailaddress/{second.id}/change/")
    assert not reset(link)


def test_changes_are_told_to_confirmed_addresses_alone(mail):
    owner = member()
    EmailAddress.objects.create(user=owner.user, email=SECOND, verified=True)
    EmailAddress.objects.create(user=owner.user, email=TYPO)
    manage(owner, "primary", SECOND)
    assert [len(mail.take(address)) for address in (ADA, SECOND, TYPO)] == [1, 1, 0]
    manage(owner, "remove", TYPO)
    assert [len(mail.take(address)) for address in (ADA, SECOND, TYPO)] == [1, 1, 0]


def test_staff_change_their_password_on_the_page_that_tells_them(mail):
    client = member("ada", "moderator")
    passwords = {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    client.post(client.get("/admin/password_change/").url, passwords)
    assert "password has been changed" in mail.take(ADA)[0]


def test_an_open_session_alone_adds_no_address(mail):
    client = signed_in()
    assert "Enter your password" in words(manage(client, "add", SECOND))
    assert not mail.take(SECOND)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD, "next": "/accounts/email/"})
    assert mail.take(SECOND)


@pytest.mark.parametrize(
    "addresses",
    [
        [{"primary": True, "verified": True}],
        [{"primary": False, "verified": False}],
        [{"primary": False, "verified": True}, {"primary": True, "verified": False}],
    ],
)
def test_the_only_address_and_the_only_confirmed_one_stay(mail, addresses):
    owner = member()
    EmailAddress.objects.all().delete()
    for email, state in zip((ADA, TYPO), addresses, strict=False):
        EmailAddress.objects.create(user=owner.user, email=email, **state)
    assert f"You cannot remove {ADA}" in words(manage(owner, "remove", ADA))
    assert EmailAddress.objects.count() == len(addresses)


@pytest.mark.parametrize("when", ["at once", "after signing in elsewhere"])
def test_an_address_mistyped_at_sign_up_is_corrected(mail, client, when):
    reply = sign_up(client, email=TYPO)
    old_link = mail.link(TYPO)
    if when != "at once":
        reply = sign_in(client := Client())
    assert TYPO in words(reply)
    assert f"our mail to {ADA}" in words(correct(client, ADA))
    assert Client().post(old_link).status_code == 404
    client.post(mail.link(ADA))
    assert who_is(client) == "ada"
    assert list(EmailAddress.objects.values_list("email", "verified", "primary")) == [(ADA, True, True)]
    assert User.objects.get().email == ADA


def test_a_correction_needs_the_password_and_an_account_without_a_confirmed_address(mail, client):
    sign_up(client)
    link = mail.link(ADA)
    sign_in(stranger := Client(), password="wrong")
    correct(stranger, TYPO)
    Client().post(link)
    correct(client, TYPO)
    assert list(EmailAddress.objects.values_list("email", flat=True)) == [ADA]


def test_an_account_without_an_address_is_asked_for_one(mail, client):
    User.objects.create_user("ada", "", PASSWORD)
    assert "Your account has no e-mail address" in words(sign_in(client))
    correct(client, ADA)
    client.post(mail.link(ADA))
    assert who_is(client) == "ada"


def test_an_account_from_before_the_mail_server_is_confirmed_by_its_holder_alone(mail, client):
    signed_in("ada", "user")
    sign_in(Client())
    link = mail.link(ADA)
    client.post(link)
    assert not EmailAddress.objects.get().verified
    assert "Please confirm" in words(sign_in(client, next=link))
    assert client.post(link).url == "/account"
    assert who_is(client) == "ada"


def test_a_stranger_who_gave_an_address_first_does_not_keep_it_from_its_owner(mail, client):
    sign_up(squatter := Client(), "squatter")
    their_link = mail.link(ADA)
    for _ in range(6):
        sign_in(squatter, "squatter")
    sign_up(client)
    client.post(mail.link(ADA))
    assert who_is(client) == "ada"
    Client().post(their_link)
    assert [user.username for user in EmailAddress.objects.get_users_for(ADA)] == ["ada"]


def test_signing_up_with_a_confirmed_address_tells_its_owner_and_makes_no_account(mail, client):
    member()
    assert f"our mail to {ADA}" in words(sign_up(client, "other"))
    assert "already exists" in mail.take(ADA)[0]
    assert "Sign up again" in words(correct(client, SECOND))
    assert User.objects.count() == 1


def test_an_address_that_many_accounts_gave_signs_in_to_none_of_them(client):
    for name in ("one", "two", "three", "four"):
        sign_up(Client(), name)
        assert sign_in(Client(), ADA).wsgi_request.user.is_authenticated == (name != "four")
    sign_in(client, "four")
    assert who_is(client) == "four"


def test_the_sites_own_mail_goes_to_confirmed_addresses_and_the_others_are_warned(mail):
    confirmed, unconfirmed = member("ada", "administrator"), signed_in("grace", "administrator")
    EmailAddress.objects.create(user=confirmed.user, email=SECOND, verified=True)
    mail_administrators("News", "Text")
    assert [len(mail.take(address)) for address in (ADA, SECOND, "grace@example.org")] == [1, 0, 0]
    for path in ("/admin/", "/account"):
        assert ["get no mail" in client.get(path).text for client in (confirmed, unconfirmed)] == [False, True]


def test_without_a_mail_server_no_page_says_that_mail_was_sent(client):
    assert "Public: shown with what you publish" in words(client.get("/accounts/signup/"))
    replies = [
        sign_up(client),
        ask_for_reset(ADA),
        *map(Client().get, ["/accounts/password/reset/", "/accounts/confirm-email/"]),
    ]
    for reply in replies:
        assert "This site sends no mail" in words(reply)
        assert " sent " not in words(reply)
    assert who_is(client) == "ada"
