"""A site that has an administrator never loses its last one."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User


class LastAdministrator(PermissionDenied):
    pass


def administrators() -> QuerySet[User]:
    """Those who can sign in and act."""
    in_office = User.objects.filter(is_superuser=True, is_staff=True, is_active=True, is_suspended=False)
    return in_office.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX, socialaccount=None)


@contextmanager
def keeping_an_administrator() -> Iterator[None]:
    """A transaction that is undone if it leaves none. Such transactions take turns."""
    with transaction.atomic():
        list(User.objects.filter(is_superuser=True).order_by("id").select_for_update(no_key=True))
        had_one = administrators().exists()
        yield
        if had_one and not administrators().exists():
            raise LastAdministrator("This would leave the site without an administrator. Appoint another one first.")
