"""What people do on the pages about their account."""

from allauth.account.models import EmailAddress
from django.test import Client

from tests.support.cast import PASSWORD, make_user

NEW_PASSWORD = "another long phrase"


def sign_up(client, name="ada", email="ada@example.org"):
    fields = {"username": name, "email": email, "password1": PASSWORD, "password2": PASSWORD}
    return client.post("/accounts/signup/", fields, follow=True)


def sign_in(client, login="ada", password=PASSWORD, **more):
    return client.post("/accounts/login/", {"login": login, "password": password, **more}, follow=True)


def who_is(client):
    """None for a visitor."""
    reply = client.get("/account/data.json")
    return reply.json()["username"] if reply.status_code == 200 else None


def member(name="ada", role="user"):
    """Signed in, with a confirmed address, and fresh from typing their password again."""
    client = Client()
    client.user = make_user(name, role)
    EmailAddress.objects.create(user=client.user, email=client.user.email, primary=True, verified=True)
    client.force_login(client.user)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    return client


def manage(client, action, email):
    return client.post("/accounts/email/", {f"action_{action}": "", "email": email}, follow=True)


def ask_for_reset(email):
    return Client().post("/accounts/password/reset/", {"email": email}, follow=True)


def reset(link):
    """Whether the link set a new password."""
    client = Client()
    form = client.get(link, follow=True).request["PATH_INFO"]
    return client.post(form, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}).status_code == 302
