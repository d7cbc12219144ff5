"""A user's data: shown, downloaded and erased. Each app registers a section for what it stores."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from accounts.administrators import keeping_an_administrator
from accounts.models import User


@dataclass(frozen=True)
class AccountSection:
    # Included in the account page, where it finds what `context` returned as `section`.
    template: str
    context: Callable[[HttpRequest, User], Any]
    export: Callable[[User], dict[str, Any]]
    erase: Callable[[User], None]


ACCOUNT_SECTIONS: list[AccountSection] = []
# Their names in the first release, which are public.
Holding, HOLDINGS = AccountSection, ACCOUNT_SECTIONS
# Locks that others take before they lock a user. A deletion takes them first too, or the two would deadlock.
LOCKS_BEFORE_A_USER: list[Callable[[], AbstractContextManager[None]]] = []


def export_data(user: User) -> dict[str, Any]:
    account: Any = user
    data = {
        "username": user.username,
        "email": user.email,
        "name": user.get_full_name(),
        "joinedAt": user.date_joined,
        "lastSignInAt": user.last_login,
        "suspension": user.suspension_reason or None,
        "emailAddresses": list(account.emailaddress_set.values("email", "verified", "primary")),
        "connectedAccounts": list(account.socialaccount_set.values("provider", "uid", "extra_data")),
        "apiKeys": list(user.api_keys.values("name", "prefix", "scopes", "created_at", "last_used_on", "revoked_at")),
    }
    for section in ACCOUNT_SECTIONS:
        data |= section.export(user)
    return data


def delete_account(user: User) -> None:
    with ExitStack() as held:
        for lock in (*LOCKS_BEFORE_A_USER, keeping_an_administrator):
            held.enter_context(lock())
        for section in ACCOUNT_SECTIONS:
            section.erase(user)
        # By its id, since user.delete() would leave the caller's user without one even if this is undone.
        User.objects.filter(id=user.id).delete()
