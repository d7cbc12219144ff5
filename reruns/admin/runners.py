"""Inviting and revoking runners."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.admin_tools import ReadOnlyAdmin, reasoned_action
from accounts.views import posted, signed_in_user
from kernelindex.lib.text import looks_blank
from reruns.jobs.runners import ENROL_RUNNER, invite_runner, revoke_runners
from reruns.models import Offer, Runner


class InvitationForm(forms.Form):
    name = forms.CharField(
        max_length=60,
        help_text="Public, so not a host name that should stay private. To replace a lost token, give the same name.",
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if looks_blank(name):
            raise forms.ValidationError("Give a name that can be seen.")
        if Runner.objects.filter(name=name).exclude(public_key=None).exists():
            raise forms.ValidationError("A runner has enrolled under this name, and its results keep it.")
        if Runner.objects.filter(name=name).exclude(owner="").exists():
            raise forms.ValidationError("A user has offered this runner, and only they get its token.")
        return name


@admin.register(Runner)
class RunnerAdmin(ReadOnlyAdmin):
    list_display = ["name", "hardware", "state", "last_seen_at"]
    fields = [*list_display, "offered_by", "public_key", "revocation_reason"]
    ordering = ["name"]
    actions = [
        reasoned_action(
            "revoke",
            "Revoke",
            revoke_runners,
            permission=ENROL_RUNNER,
            audience="This cannot be undone, and withdraws all that the runner confirmed. The reason is public.",
        )
    ]

    def applies(self, action: str, row: Runner) -> bool:
        return row.revoked_at is None

    def details(self, action: str, row: Runner) -> str:
        reruns = row.reruns.count() if row.public_key else 0
        return " · ".join(filter(None, [row.hardware, row.state, f"reruns: {reruns:,}"]))

    def offered_by(self, runner: Runner) -> str:
        offer = Offer.objects.filter(runner=runner).first()
        if offer:
            return offer.user.username
        return "a deleted account" if runner.owner else "-"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(ENROL_RUNNER)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = InvitationForm(posted(request))
        token = invite_runner(signed_in_user(request), form.cleaned_data["name"]) if form.is_valid() else None
        context = {"title": "Enrol a runner", "form": form, "token": token, "address": settings.SITE_URL}
        return render(request, "reruns/admin/invite.html", self.admin_site.each_context(request) | context)
