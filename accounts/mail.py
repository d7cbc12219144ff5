"""The site's own mail to its users."""

from collections.abc import Iterable

from allauth.account.models import EmailAddress
from allauth.account.utils import has_verified_email
from django.conf import settings
from django.core.mail import send_mass_mail
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from accounts.models import User


def has_mail_server() -> bool:
    """Addresses must be confirmed just where mail can reach them."""
    return settings.ACCOUNT_EMAIL_VERIFICATION == "mandatory"


def mail_context(request: HttpRequest) -> dict[str, object]:
    return {
        "has_mail_server": has_mail_server(),
        "lacks_confirmed_address": SimpleLazyObject(lambda: has_mail_server() and not has_verified_email(request.user)),
    }


def addresses_of(users: Iterable[User]) -> list[str]:
    """One for each user who can be written to. An unconfirmed address may be a stranger's."""
    if not has_mail_server():
        # Mail is only printed, for the operator.
        return [user.email for user in users if user.email]
    confirmed = EmailAddress.objects.filter(user__in=list(users), verified=True).order_by("user", "primary")
    # A user's primary address comes last, and so is the one that is kept.
    return list(dict(confirmed.values_list("user", "email")).values())


def mail_users(users: Iterable[User], subject: str, text: str) -> None:
    mail_each(addresses_of(users), subject, text)


def mail_each(addresses: Iterable[str], subject: str, text: str) -> None:
    """One message for each address, so that nobody sees the others. Empty addresses are passed over."""
    send_mass_mail([(settings.EMAIL_SUBJECT_PREFIX + subject, text, None, [to]) for to in addresses if to])


def mail_administrators(subject: str, text: str) -> None:
    mail_users(User.objects.filter(is_superuser=True, is_active=True, is_suspended=False), subject, text)
