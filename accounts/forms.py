from collections.abc import Callable
from typing import Any

from allauth.account.adapter import get_adapter
from django import forms
from django.db import transaction
from django.forms.renderers import TemplatesSetting

from accounts.api_keys import MAX_KEYS, READ, SCOPES
from accounts.locking import lock_user
from accounts.models import User
from kernelindex.lib.text import looks_blank


class SiteRenderer(TemplatesSetting):
    form_template_name = "kernelindex/form.jinja"


class LongTextField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 6})

    def to_python(self, value: Any) -> str:
        # Browsers count a line break as one character and send two.
        text = (super().to_python(value) or "").replace("\r\n", "\n")
        return "" if looks_blank(text) else text


class UserForm(forms.Form):
    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user


class NewKeyForm(UserForm):
    """What the forms for an account's key and for a project's have in common."""

    def clean(self) -> None:
        if self.user.api_keys.filter(revoked_at=None).count() >= MAX_KEYS:
            raise forms.ValidationError(f"You have {MAX_KEYS} keys, with those of your projects. Revoke one first.")

    def create_if_valid(self, create: Callable[..., str]) -> str | None:
        """`create` takes the fields, and gives the key's token."""
        if not self.is_bound:
            return None
        with transaction.atomic():
            # One user's forms take turns, so that each sees the names and the number of the keys before it.
            lock_user(self.user.id)
            return create(**self.cleaned_data) if self.is_valid() else None


class KeyForm(NewKeyForm):
    name = forms.CharField(max_length=60, help_text="To recognise the key by, such as the machine that uses it.")
    scopes = forms.MultipleChoiceField(
        choices=[(scope, f"{meaning} ({scope})") for scope, meaning in SCOPES.items()],
        initial=[READ],
        widget=forms.CheckboxSelectMultiple,
    )

    def clean_name(self) -> str:
        # Reloading the page that shows a new key sends the form again, which must not make a second one.
        name: str = self.cleaned_data["name"]
        if self.user.api_keys.filter(name=name, revoked_at=None).exists():
            raise forms.ValidationError(
                "You already have a key with this name, and it cannot be shown again. "
                "Choose another name, or revoke that key on your account page."
            )
        return name


class DeletionForm(UserForm):
    username = forms.CharField(label="Type your user name to confirm")
    password = forms.CharField(strip=False, widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}))

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        if not user.has_usable_password():
            del self.fields["password"]

    def clean_password(self) -> None:
        # As at sign-in, so that guesses here count towards the same limits.
        if not get_adapter().reauthenticate(self.user, self.cleaned_data["password"]):
            raise forms.ValidationError("This is not your password.")

    def clean_username(self) -> None:
        if self.cleaned_data["username"] != self.user.username:
            raise forms.ValidationError(f"Your user name is {self.user.username}.")
