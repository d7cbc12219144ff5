from functools import partial
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html, format_html_join

from accounts import audit
from accounts.admin_tools import CheckedAdmin, ReadOnlyAdmin, reasoned_action
from accounts.views import signed_in_user
from sources.imports.scheduling import MANAGE, decide_held, request_import
from sources.models import Import, Upstream
from sources.readers.git import without_credentials
from sources.registry import READERS, UPSTREAMS

_SKIPPED_SHOWN = 200


class UpstreamForm(forms.ModelForm):  # type: ignore[type-arg]
    settings = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 3}))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.known = READERS[self.instance.slug].settings
        self.initial["settings"] = "\n".join(f"{name}={value}" for name, value in self.instance.settings.items())
        takes = ", ".join(self.known) or "none"
        self.fields[
            "settings"
        ].help_text = f"What the files do not say, one KEY=VALUE a line. This source takes {takes}."
        if address := self.fields.get("address"):
            default = without_credentials(self.instance.default_location)
            address.help_text = format_html("{} Leave it empty for {}.", address.help_text, default)

    def clean_settings(self) -> dict[str, str]:
        pairs = {}
        for number, line in enumerate(self.cleaned_data["settings"].splitlines(), 1):
            name, _, value = (part.strip() for part in line.partition("="))
            if name.lower() in self.known and value:
                pairs[name.lower()] = value
            elif line.strip():
                raise forms.ValidationError(f"Line {number} should be KEY=VALUE, with a key that this source takes.")
        return pairs


@admin.register(Upstream)
class UpstreamAdmin(CheckedAdmin):
    form = UpstreamForm
    fields = ["is_on", "interval", "address", "settings"]
    list_display = ["slug", "is_on", "interval", "reads_from", "latest_import"]
    actions = ["import_now", "dry_run"]
    ordering = ["slug"]
    change_form_template = "sources/admin/upstream.html"
    view_on_site = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upstream]:
        return Upstream.objects.filter(slug__in=UPSTREAMS).order_by("slug")

    def save_model(self, request: HttpRequest, obj: Upstream, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)
        audit.record(signed_in_user(request), "edited", Upstream, [obj.pk], f"Changed: {', '.join(form.changed_data)}")

    def response_change(self, request: HttpRequest, obj: Upstream) -> HttpResponse:
        if "_import" in request.POST or "_dry_run" in request.POST:
            return self._request(request, [obj], dry_run="_dry_run" in request.POST)
        return super().response_change(request, obj)

    def reads_from(self, upstream: Upstream) -> str:
        return without_credentials(upstream.location)

    def latest_import(self, upstream: Upstream) -> str | None:
        record = Import.objects.filter(source=upstream.slug).defer("skipped").order_by("-id").first()
        link = '<a href="/admin/sources/import/{}/change/">{}, {}</a>'
        return format_html(link, record.id, record.get_state_display(), record.created_at.date()) if record else None

    @admin.action(description="Import now", permissions=["change"])
    def import_now(self, request: HttpRequest, upstreams: QuerySet[Upstream]) -> HttpResponse:
        return self._request(request, list(upstreams), dry_run=False)

    @admin.action(description="Dry run", permissions=["change"])
    def dry_run(self, request: HttpRequest, upstreams: QuerySet[Upstream]) -> HttpResponse:
        return self._request(request, list(upstreams), dry_run=True)

    def _request(self, request: HttpRequest, upstreams: list[Upstream], *, dry_run: bool) -> HttpResponse:
        for upstream in upstreams:
            if record := request_import(signed_in_user(request), upstream, dry_run=dry_run):
                messages.success(request, f"{record} is queued. Reload this page to follow it.")
            else:
                messages.warning(request, f"An import of {upstream} is already waiting or running.")
        return redirect("admin:sources_import_changelist")


def _decision(name: str, label: str, *, approve: bool) -> Any:
    verb = partial(decide_held, approve=approve)
    return reasoned_action(name, label, verb, permission=MANAGE, audience="The source's page shows only the decision.")


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "state", "result", "short_revision", "created_at"]
    fields = ["state", "result", "origin", "location", "settings", "revision", "created_at", "finished_at"]
    fields += ["attempts", "skipped_entries"]
    list_filter = ["state", "source", "origin"]
    ordering = ["-id"]
    actions = [_decision("approve", "Approve and publish", approve=True), _decision("reject", "Reject", approve=False)]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Import]:
        return Import.objects.defer("skipped").order_by("-id")

    def applies(self, action: str, row: Import) -> bool:
        return row.state == Import.State.HELD

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        record = context["original"]
        context["is_private"] = record.source not in UPSTREAMS or not Import.objects.public().contains(record)
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description="revision")
    def short_revision(self, record: Import) -> str:
        return record.revision[:7]

    def result(self, record: Import) -> str:
        counts = (
            f"{record.published:,} new, {record.unchanged:,} unchanged, {record.superseded:,} superseded, "
            f"{record.vanished:,} gone upstream, {record.skipped_count:,} skipped."
        )
        return " ".join(
            filter(None, [record.progress, record.error, record.hold_reason, counts if record.has_counts else ""])
        )

    def skipped_entries(self, record: Import) -> str:
        lines = format_html_join("", "<div><code>{}</code>: {}</div>", record.skipped[:_SKIPPED_SHOWN])
        more = record.skipped_count - _SKIPPED_SHOWN
        return format_html("{}<div>and {} more</div>", lines, more) if more > 0 else lines or "None"
