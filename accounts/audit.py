"""Permission checks, and the audit log."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied
from django.db import models

from accounts.models import AuditEntry, User
from kernelindex.lib.text import looks_blank


def require(actor: User, permission: str) -> None:
    if not actor.has_perm(permission):
        raise PermissionDenied


def require_good_standing(user: User) -> None:
    if user.is_suspended:
        raise PermissionDenied("Your account is suspended. Your account page says why.")


def log(actor: User | None, action: str, model: type[models.Model], keys: Iterable[object], reason: str) -> None:
    """Call it in the transaction that acts. Targets are named by key, so a deleted account leaves no name here."""
    if looks_blank(reason):
        raise ValueError("every action needs a reason")
    AuditEntry.objects.bulk_create(
        AuditEntry(actor=actor, action=action, target=f"{model._meta.model_name} {key}", reason=reason) for key in keys
    )
