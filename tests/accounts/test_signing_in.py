import re

import pytest
from django.test import Client, RequestFactory

from accounts.clients import client_of
from accounts.models import User
from tests.support.cast import PASSWORD, make_user
from tests.support.web import words

pytestmark = pytest.mark.django_db

FORMS = {"/accounts/login/": "login", "/admin/login/": "username"}


def sign_up(client, name="ada"):
    fields = {"username": name, "email": "ada@example.org", "password1": PASSWORD, "password2": PASSWORD}
    return client.post("/accounts/signup/", fields, follow=True)


def attempt(form, password, address="127.0.0.1", **headers):
    data = {FORMS[form]: "administrator", "password": password}
    return Client(REMOTE_ADDR=address).post(form, data, headers=headers)


def test_with_a_mail_server_an_address_is_confirmed_first(client, settings, mailoutbox):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    sign_up(client)
    assert client.get("/account").status_code == 302
    client.post(re.search(r"http://testserver(\S+)", mailoutbox[0].body)[1])
    assert "ada@example.org" in words(client.get("/account"))


def test_a_user_name_cannot_be_an_email_address(client):
    assert "Use letters, digits" in words(sign_up(client, "ada@example.org"))
    assert not User.objects.exists()


@pytest.mark.parametrize("form", FORMS)
def test_failed_sign_ins_are_limited_for_that_client_alone(form):
    make_user("administrator")
    assert {attempt(form, "wrong", x_forwarded_for=f"192.0.2.{n}").status_code for n in range(10)} == {200}
    for either_form in FORMS:
        refused = attempt(either_form, PASSWORD)
        assert "Try again in 15 min" in words(refused, 429)
        assert 0 < int(refused["Retry-After"]) <= 900
    assert attempt(form, PASSWORD, "192.0.2.99").status_code == 302


def test_signing_in_rightly_uses_up_nothing():
    make_user("administrator")
    assert {attempt("/admin/login/", PASSWORD).status_code for _ in range(12)} == {302}


def test_guesses_from_many_clients_are_limited_too():
    make_user("administrator")
    statuses = [attempt("/admin/login/", "wrong", f"192.0.2.{n}").status_code for n in range(51)]
    assert statuses == [200] * 50 + [429]


@pytest.mark.parametrize(
    ("proxies", "forwarded", "client"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "203.0.113.5, 192.0.2.1", "192.0.2.1"),
        (2, "203.0.113.5, 192.0.2.1:4711, 192.0.2.2", "192.0.2.1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
        (1, "[2001:db8::1]:443", "2001:db8::/64"),
        (1, "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_the_client_is_whoever_our_own_proxy_saw(settings, proxies, forwarded, client):
    settings.PROXY_COUNT = proxies
    assert client_of(RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})) == client
