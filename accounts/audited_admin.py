from typing import Any
from urllib.parse import urlencode

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts import audit
from accounts.views import signed_in_user
from kernelindex.lib.web.admin import CheckedAdmin


class AuditedAdmin(CheckedAdmin):
    """Edits go to the audit log instead of Django's own, which would keep names and addresses after a deletion."""

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        audit.log(signed_in_user(request), "added", self.model, [obj.pk], "Added in the admin")

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        fields = ", ".join(field for part in message for field in part.get("changed", {}).get("fields", ()))
        audit.log(signed_in_user(request), "edited", self.model, [obj.pk], f"Changed: {fields or 'nothing'}")

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        keys = [row.pk for row in queryset]
        audit.log(signed_in_user(request), "deleted", self.model, keys, "Deleted in the admin")

    def response_action(self, request: HttpRequest, queryset: Any) -> Any:
        # Django logs a bulk deletion before it deletes, and without a transaction.
        with transaction.atomic():
            return super().response_action(request, queryset)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        query = urlencode({"target": f"{self.opts.model_name} {object_id}"})
        return redirect(f"{reverse('admin:accounts_auditentry_changelist')}?{query}")
