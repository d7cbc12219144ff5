"""allauth's forms, held to one rule: an address is nobody's until it is confirmed."""

from typing import Any

from allauth.account import forms as account_forms
from allauth.account.models import EmailAddress
from allauth.socialaccount import forms as social_forms
from allauth.socialaccount.adapter import get_adapter
from django.contrib import messages
from django.db import IntegrityError
from django.http import HttpRequest
from django.shortcuts import redirect


class _Signup(account_forms.BaseSignupForm):  # type: ignore[misc]
    account_already_exists: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = "Public: shown with what you publish. Letters, digits and . _ - only."
        self.fields["email"].help_text = "Never public. Once confirmed, it can reset your password."

    def validate_unique_email(self, value: str) -> Any:
        email = super().validate_unique_email(value)
        self.account_already_exists &= EmailAddress.objects.is_verified(email)
        return email

    def try_save(self, request: HttpRequest) -> Any:
        try:
            return super().try_save(request)
        except IntegrityError:
            messages.error(request, "That name was taken a moment ago. If you sent the form twice, sign in.")
            return None, redirect("account_login")


class SignupForm(_Signup, account_forms.SignupForm):  # type: ignore[misc]
    pass


class GitHubSignupForm(_Signup, social_forms.SignupForm):  # type: ignore[misc]
    def validate_unique_email(self, value: str) -> Any:
        # GitHub vouches that the address is theirs, so they may be told who else has it.
        is_theirs = any(address.verified and address.email == value for address in self.sociallogin.email_addresses)
        if is_theirs and EmailAddress.objects.is_verified(value):
            raise get_adapter().validation_error("email_taken", self.sociallogin.provider.name)
        return super().validate_unique_email(value)


class ResetPasswordForm(account_forms.ResetPasswordForm):  # type: ignore[misc]
    def clean_email(self) -> Any:
        email = super().clean_email()
        self.users = [user for user in EmailAddress.objects.get_users_for(email) if user.is_active]
        return email
