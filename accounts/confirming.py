"""Confirming an address, and correcting one that cannot be confirmed."""

from typing import Any

from allauth.account.fields import EmailField
from allauth.account.models import EmailAddress
from allauth.account.stages import EmailVerificationStage, LoginStageController
from allauth.account.utils import has_verified_email
from allauth.account.views import ConfirmEmailView
from allauth.core import ratelimit
from allauth.core.exceptions import ImmediateHttpResponse
from django import forms
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from accounts.models import User
from accounts.views import posted

# In the session: a confirmation link that waits for its opener to sign in.
_OPENED_LINK = "opened confirmation link"


class CorrectionForm(forms.Form):
    email = EmailField(label="The right address")


class ConfirmAddress(ConfirmEmailView):  # type: ignore[misc]
    """Takes the account's holder as well as the link, or a mistyped address would let its reader into the account."""

    def get_object(self, queryset: Any = None) -> Any:
        confirmation = super().get_object()
        user, held = confirmation.email_address.user, _held_login(self.request)
        is_holder = user == self.request.user or (held and user == held.user)
        # A new account has nothing to lose, and its link is often opened on another device.
        is_new = user.last_login is None and not user.is_staff and not has_verified_email(user)
        if is_holder or is_new:
            return confirmation
        self.logout_other_user(confirmation)
        self.request.session[_OPENED_LINK] = self.request.path
        messages.info(self.request, "To confirm this address, sign in to the account that gave it.")
        raise ImmediateHttpResponse(redirect_to_login(self.request.path))

    def post(self, *args: Any, **kwargs: Any) -> Any:
        response = super().post(*args, **kwargs)
        # A sign-in that began at the link would return to it, now that it is used up.
        return redirect("account") if response.get("Location") == self.request.path else response


@never_cache
def awaiting_confirmation(request: HttpRequest) -> HttpResponse:
    """Where a sign-in waits for a confirmed address."""
    held = _held_login(request)
    if held is None or has_verified_email(held.user):
        return render(request, "account/verification_sent.html")
    if held.redirect_url and held.redirect_url == request.session.pop(_OPENED_LINK, None):
        return redirect(held.redirect_url)
    form = CorrectionForm(posted(request))
    if not form.is_valid():
        address = held.user.email if held.user else held.email
        return render(request, "account/verification_sent.html", {"form": form, "address": address})
    if held.user is None:
        # Their sign-up gave another account's address, and so made no account.
        messages.info(request, "Sign up again with the right address.")
        return redirect("account_signup")
    refusal: HttpResponse | None = ratelimit.consume_or_429(request, action="manage_email", user=held.user)
    if refusal:
        return refusal
    _replace_unconfirmed(request, held.user, form.cleaned_data["email"])
    return redirect("account_email_verification_sent")


def _held_login(request: HttpRequest) -> Any:
    """The sign-in of this browser that has passed its password or GitHub, and lacks only a confirmed address."""
    stage = LoginStageController.enter(request, EmailVerificationStage.key)
    return stage.login if stage else None


@transaction.atomic
def _replace_unconfirmed(request: HttpRequest, user: User, email: str) -> None:
    EmailAddress.objects.filter(user=user, verified=False).delete()
    EmailAddress.objects.add_email(request, user, email, confirm=True).set_as_primary()
