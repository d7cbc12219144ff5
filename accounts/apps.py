from typing import Any

from allauth.account.signals import email_added, password_reset
from django.apps import AppConfig
from django.contrib import messages
from django.core.management import call_command
from django.db.models.signals import post_migrate

from kernelindex.lib.db.triggers import guard


class AccountsConfig(AppConfig):
    name = "accounts"
    verbose_name = "Users and audit"

    def ready(self) -> None:
        post_migrate.connect(_after_migrating, sender=self)
        email_added.connect(_tell_of_new_address)
        password_reset.connect(_revoke_keys)


def _tell_of_new_address(user: Any, email_address: Any, **kwargs: Any) -> None:
    """allauth tells the owner of every other change."""
    # Imported here, since this module is loaded before the models.
    from allauth.account.adapter import get_adapter

    get_adapter().send_notification_mail("account/email/email_added", user, {"added_email": email_address.email})


def _revoke_keys(request: Any, user: Any, **kwargs: Any) -> None:
    """A reset is how an owner shuts an intruder out, and the intruder may have made a key."""
    from accounts.api_keys import revoke_all_keys

    if revoke_all_keys(user):
        messages.warning(request, "Your API keys were revoked too. Make new ones on your account page.")


def _after_migrating(sender: AppConfig, using: str, **kwargs: Any) -> None:
    guard(sender.get_model("AuditEntry"), ["at", "actor_id", "action", "target", "reason"], using)
    call_command("createcachetable", database=using, verbosity=0)
