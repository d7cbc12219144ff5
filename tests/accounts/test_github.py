"""Signing in through a stand-in for GitHub."""

import re
from urllib.parse import urlsplit

import pytest
import requests
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from django.test import Client

from accounts.models import User
from tests.accounts.steps import NEW_PASSWORD, member, sign_up, who_is
from tests.support.github import GitHub
from tests.support.web import words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]

ADA = "ada@example.org"


@pytest.fixture(autouse=True)
def github(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with GitHub() as github:
        for name, address in github.addresses().items():
            monkeypatch.setattr(GitHubOAuth2Adapter, name, address)
        yield github


def way_back(client, process="login"):
    at_github = client.post(f"/accounts/github/login/?process={process}").url
    back = urlsplit(requests.get(at_github, allow_redirects=False, timeout=60).headers["Location"])
    return f"{back.path}?{back.query}"


def through_github(client, process="login"):
    return client.get(way_back(client, process), follow=True)


def finish(client, name, email=ADA):
    return client.post("/accounts/3rdparty/signup/", {"username": name, "email": email}, follow=True)


def type_mailed_code(client, mail, next_path):
    client.post("/accounts/reauthenticate/code/", {"recipient": ADA})
    code = re.search(r"^[A-Z0-9-]{6,}\s*$", mail.take(ADA)[-1], re.MULTILINE)[0]
    return client.post("/accounts/reauthenticate/code/confirm/", {"code": code, "next": next_path}, follow=True)


def test_an_address_that_github_verified_needs_no_mail_and_a_renamed_user_keeps_the_account(github, mail, client):
    assert "user name, which is public" in words(client.get("/accounts/github/login/"))
    through_github(client)
    assert (who_is(client), EmailAddress.objects.get().verified, mail.take(ADA)) == ("ada", True, [])
    github.become("countess")
    through_github(later := Client())
    assert (who_is(later), User.objects.count()) == ("ada", 1)


def test_an_address_that_github_has_not_verified_is_confirmed_here(github, mail, client):
    github.become("ada", verified=False)
    through_github(client)
    assert who_is(client) is None
    client.post(mail.link(ADA))
    assert who_is(client) == "ada"


def test_someone_without_an_address_is_asked_for_one(github, client):
    github.become("ada", None)
    assert "complete the following form" in words(through_github(client))
    finish(client, "ada")
    assert who_is(client) == "ada"


@pytest.mark.parametrize("verified", [True, False])
def test_an_address_opens_no_account_that_has_it(github, mail, client, verified):
    member("grace")
    github.become("ada", "grace@example.org", verified=verified)
    through_github(client)
    reply = finish(client, "ada", "grace@example.org")
    assert ("sign in to that account first" in words(reply)) == verified
    assert (who_is(client), User.objects.count(), SocialAccount.objects.count()) == (None, 1, 0)


def test_a_strangers_unconfirmed_claim_does_not_stop_the_owner(mail, client):
    sign_up(Client(), "squatter")
    through_github(client)
    finish(client, "ada")
    assert who_is(client) == "ada"


@pytest.mark.parametrize(("login", "refusal"), [("Grace", "already exists"), ("Kernel-Index", "could pass for")])
def test_a_taken_or_reserved_name_is_chosen_again(github, mail, client, login, refusal):
    member("grace")
    github.become(login)
    assert "Public: shown with what you publish" in words(through_github(client))
    assert refusal in words(finish(client, login))
    finish(client, "ada")
    assert who_is(client) == "ada"


def test_a_refusal_an_outage_and_another_browsers_answer_sign_nobody_in(github, client):
    assert "error occurred" in words(client.get(way_back(Client())), 401)
    github.is_down = True
    assert "error occurred" in words(through_github(client), 401)
    github.agrees = False
    assert "Cancelled" in words(through_github(client))
    assert not User.objects.exists()


def test_a_suspended_user_stays_suspended_and_a_deactivated_one_stays_out(client):
    through_github(Client())
    User.objects.update(is_suspended=True)
    assert "Your account is suspended" in words(through_github(client))
    assert client.get("/account/keys/new").status_code == 403
    User.objects.update(is_active=False)
    assert "inactive" in words(through_github(Client()))


def test_a_member_connects_github_and_is_told(mail, client):
    through_github(member(), "connect")
    assert "has been connected" in mail.take(ADA)[0]
    through_github(client)
    assert (who_is(client), User.objects.count()) == ("ada", 1)


def test_github_is_disconnected_only_once_there_is_a_password(mail, client):
    through_github(client)
    type_mailed_code(client, mail, "/account")
    chosen = {"account": SocialAccount.objects.get().id}
    assert "your only way to sign in" in words(client.post("/accounts/3rdparty/", chosen))
    client.post("/accounts/password/set/", {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    client.post("/accounts/3rdparty/", chosen)
    assert not SocialAccount.objects.exists()


def test_an_account_without_a_password_is_deleted_with_a_mailed_code(mail, client):
    through_github(client)
    client.post("/account/delete", {"username": "ada"})
    assert User.objects.exists()
    assert "Your account is deleted" in type_mailed_code(client, mail, "/account/delete").text
    assert not User.objects.exists()


def test_without_a_mail_server_it_is_deleted_by_its_name(client):
    through_github(client)
    client.post("/account/delete", {"username": "ada"})
    assert not User.objects.exists()
