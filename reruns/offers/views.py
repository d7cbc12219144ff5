from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.audit import require_good_standing
from accounts.forms import LongTextField
from accounts.views import posted, signed_in_user
from kernelindex.lib.text import looks_blank
from reruns.offers import offering


class OfferForm(forms.Form):
    name = forms.SlugField(
        label="Name of the runner",
        max_length=60,
        help_text="It stays public, so avoid a private host name. Letters, digits, - and _.",
    )
    hardware = forms.CharField(label="GPU or CPU", max_length=100, help_text="Such as NVIDIA H100 PCIe.")
    details = LongTextField(
        label="About the machine",
        max_length=2000,
        help_text="Who runs it, when it is free, and what “kernelindex-runner doctor” prints. "
        "Only administrators read this.",
    )

    def clean_hardware(self) -> str:
        hardware: str = self.cleaned_data["hardware"]
        if looks_blank(hardware) or not hardware.isprintable():
            raise forms.ValidationError("Give a name on one line, without invisible characters.")
        return hardware


@never_cache
@login_required
def new_offer(request: HttpRequest) -> HttpResponse:
    user, form = signed_in_user(request), OfferForm(posted(request))
    require_good_standing(user)
    if form.is_valid():
        try:
            offering.offer_machine(user, **form.cleaned_data)
        except offering.NameTaken:
            form.add_error("name", "A runner, or an offer that is waiting, has this name.")
        else:
            messages.success(request, "Your offer is waiting for an administrator.")
            return redirect("account")
    return render(request, "reruns/offers/new.jinja", {"form": form})


@never_cache
@login_required
@require_POST
def new_token(request: HttpRequest, offer_id: int) -> HttpResponse:
    # The token is in this reply alone: never in a session, a mail or an address.
    if token := offering.make_token(signed_in_user(request), offer_id):
        return render(request, "reruns/offers/token.jinja", {"token": token, "address": settings.SITE_URL})
    messages.error(request, "You have no such machine that waits to be enrolled.")
    return redirect("account")


@login_required
@require_POST
def withdraw(request: HttpRequest, offer_id: int) -> HttpResponse:
    if offering.withdraw_offer(signed_in_user(request), offer_id):
        messages.success(request, "Your offer is withdrawn.")
    return redirect("account")
