"""Nobody decides their own case, unless the site has nobody else."""

from collections.abc import Collection

from django.contrib.auth.models import Permission
from django.db.models import Q, QuerySet

from accounts.models import User

# Users by id. None is a visitor or a deleted account.
Parties = Collection[int | None]


class Refused(Exception):
    """A decision that cannot be carried out, with a sentence for the moderator that says why."""


def deciders(permission: str) -> QuerySet[User]:
    """Everyone who can sign in to the admin and use this permission."""
    app, codename = permission.split(".")
    granted = Permission.objects.filter(content_type__app_label=app, codename=codename)
    holders = Q(is_superuser=True) | Q(user_permissions__in=granted) | Q(groups__permissions__in=granted)
    return User.objects.filter(holders, is_active=True, is_staff=True, is_suspended=False).distinct()


def check_own_case(actor: User, permission: str, *parties: Parties) -> bool:
    """False if the actor is no party. True if they are one and must decide all the same, which the caller makes public.

    The closest parties come first: whoever a report is about gives way even to whoever sent it.
    """
    as_close: set[int | None] = set()
    for circle in parties:
        as_close.update(circle)
        if actor.id in as_close:
            if set(deciders(permission).values_list("id", flat=True)) - as_close:
                raise Refused("You are a party to it, so another moderator must decide.")
            return True
    return False
