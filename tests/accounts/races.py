"""Requests made at once, each with a connection of its own. Run in a site's shell, whose database threads can share."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pkgutil import resolve_name
from unittest.mock import patch

from django.conf import settings
from django.db import transaction
from django.test import Client, override_settings

from accounts.administrators import administrators
from accounts.models import ApiKey, User
from tests.support.cast import PASSWORD, bearer, signed_in
from tests.support.races import at_once

_AS_IN_TESTS = {
    "ALLOWED_HOSTS": ["testserver"],
    "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
    "STORAGES": settings.STORAGES
    | {"staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}},
}


def run():
    with override_settings(**_AS_IN_TESTS):
        return {race.__name__: race() for race in (keys, sign_ups, deletions, demotions, read_beside_a_writer)}


def keys():
    user, clients = signed_in().user, [Client() for _ in range(3)]
    for client in clients:
        client.force_login(user)
    form = {"name": "laptop", "scopes": "catalog:read"}
    with _slow("accounts.api_keys.hash_token"):
        at_once(*(partial(client.post, "/account/keys/new", form) for client in clients))
    return ApiKey.objects.count()


def sign_ups():
    form = {"username": "ada", "email": "ada@example.org", "password1": PASSWORD, "password2": PASSWORD}
    with _slow("django.contrib.auth.base_user.make_password"), patch("allauth.account.adapter.EmailMessage.send"):
        at_once(*(partial(Client().post, "/accounts/signup/", form) for _ in range(2)))
    return User.objects.filter(username="ada").count()


def deletions():
    forms = {signed_in(name, "administrator"): {"username": name, "password": PASSWORD} for name in ("one", "two")}
    # Requests from one address would take turns at its limit on passwords.
    for number, client in enumerate(forms):
        client.defaults["REMOTE_ADDR"] = f"192.0.2.{number}"
    with _slow("django.db.transaction.Atomic.__exit__"):
        at_once(*(partial(client.post, "/account/delete", form) for client, form in forms.items()))
    return administrators().count()


def demotions():
    administrators().update(is_active=False)
    first, second = (signed_in(name, "administrator") for name in ("three", "four"))

    def demote(client, user):
        form = {"username": user.username, "date_joined_0": "2026-01-01", "date_joined_1": "00:00"}
        return partial(client.post, f"/admin/accounts/user/{user.id}/change/", form)

    with _slow("accounts.audit.log"):
        at_once(demote(first, second.user), demote(second, first.user))
    return administrators().count()


def read_beside_a_writer():
    headers = bearer(User.objects.get(username="user"))
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        return pool.submit(Client().get, "/api/v1/me", headers=headers).result(timeout=30).status_code


@contextmanager
def _slow(name):
    """Widens the gap between a check and its write, so that requests which do not take turns meet in it."""
    function = resolve_name(name)

    def slowly(*args, **kwargs):
        time.sleep(0.1)
        return function(*args, **kwargs)

    with patch(name, slowly):
        yield
