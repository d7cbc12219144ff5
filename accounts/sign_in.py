"""How allauth and the admin sign people in."""

from datetime import timedelta
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter, get_adapter
from allauth.account.auth_backends import AuthenticationBackend
from allauth.account.models import EmailAddress
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest

from accounts.clients import client_address, client_of
from accounts.limits import Limit
from accounts.models import User
from accounts.names import is_reserved

_PERIOD = timedelta(minutes=15)
FAILURES_PER_CLIENT = Limit("sign-in client", 10, _PERIOD, "Too many failed attempts to sign in.")
# Well above what one client may try, so that one person cannot lock another out.
FAILURES_PER_NAME = Limit("sign-in name", 50, _PERIOD, "Too many failed attempts to sign in to this account.")
_MAX_CLAIMS_TRIED = 3
_SECONDS_BETWEEN_CONFIRMATIONS = 180


class LimitedBackend(AuthenticationBackend):  # type: ignore[misc]
    """Every password goes through here, whichever form it was typed in."""

    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> Any:
        name = (credentials.get("username") or credentials.get("email") or "").lower()
        counted = [(FAILURES_PER_CLIENT, client_of(request)), (FAILURES_PER_NAME, name)] if request else []
        # Spent before the check, so that guesses made at the same moment all count.
        with transaction.atomic():
            for limit, who in counted:
                limit.spend(who)
        user = super().authenticate(request, **credentials)
        if user:
            for limit, who in counted:
                limit.refund(who)
        return user

    def _authenticate_by_email(self, email: str, password: str) -> Any:
        # Any number of accounts may give an address that none has confirmed, and each would cost a password check.
        claims = EmailAddress.objects.lookup([email])
        if claims.count() > _MAX_CLAIMS_TRIED and not EmailAddress.objects.is_verified(email):
            return None
        return super()._authenticate_by_email(email, password)

    def get_all_permissions(self, user: User, obj: Any = None) -> Any:
        return set() if getattr(user, "is_suspended", False) else super().get_all_permissions(user, obj)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_client_ip(self, request: HttpRequest) -> str:
        return client_address(request)

    def clean_username(self, username: str, shallow: bool = False) -> str:
        super().clean_username(username, shallow)
        if is_reserved(username):
            raise ValidationError("This name could pass for the site, its staff or one of its sources. Choose another.")
        return username

    def set_password(self, user: User, password: str) -> None:
        user.set_password(password)
        # Saving every field would undo a suspension or demotion that came meanwhile.
        user.save(update_fields=["password"])

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        others = EmailAddress.objects.filter(user=email_address.user_id).exclude(id=email_address.id)
        replacements = others.filter(verified=True) if email_address.verified else others
        return not email_address.primary and replacements.exists()

    def should_send_confirmation_mail(self, request: HttpRequest, email_address: EmailAddress, signup: bool) -> bool:
        # For each account, so that a stranger who gave the same address cannot use up its owner's mails.
        return cache.add(f"confirmation:{email_address.id}", True, _SECONDS_BETWEEN_CONFIRMATIONS)

    def send_notification_mail(self, template_prefix: str, user: User, context: Any = None, email: Any = None) -> None:
        """To every confirmed address and no other, since it tells where the user signs in from."""
        for address in EmailAddress.objects.filter(user=user, verified=True):
            super().send_notification_mail(template_prefix, user, context, address.email)

    def is_reauthentication_required(self, **kwargs: Any) -> bool:
        # An account with no password, on a site that cannot mail it a code, has nothing to be asked for.
        return bool(self.get_reauthentication_methods(self.request.user))


class GitHubAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultSocialAccountAdapter.error_messages | {
        "no_password": "GitHub is your only way to sign in. Set a password on your account page first."
    }

    def is_auto_signup_allowed(self, request: HttpRequest, sociallogin: Any) -> bool:
        """Otherwise they get a form. allauth would make up a public name from their real name or their address."""
        try:
            get_adapter().clean_username(sociallogin.user.username)
        except ValidationError:
            return False
        return not EmailAddress.objects.lookup([address.email for address in sociallogin.email_addresses]).exists()
