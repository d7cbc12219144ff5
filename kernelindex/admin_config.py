from typing import Any

from django.contrib import admin
from django.contrib.admin import apps
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path


class AdminSite(admin.AdminSite):
    site_header = site_title = "KernelIndex admin"
    index_title = "Moderation and operation"
    index_template = "kernelindex/admin_index.html"

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_authenticated and request.user.can_enter_admin

    def get_urls(self) -> list[Any]:
        return [path("health/", self.admin_view(self.health), name="health"), *super().get_urls()]

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        """Begins with what waits for this user, since a site without a mail server tells them in no other way."""
        pages = [page for page in self._registry.values() if page.has_view_permission(request)]
        queues = [(page.opts, queue) for page in pages if hasattr(page, "waiting") for queue in page.waiting()]
        waiting = [(opts, queue, count) for opts, queue in queues if (count := queue.rows.count())]
        return super().index(request, {"waiting": waiting, **(extra_context or {})})

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        # The site's own page limits guesses at the old password, and tells the owner.
        return redirect("account_change_password")

    def health(self, request: HttpRequest) -> HttpResponse:
        # Imported here, since this module is loaded before the models.
        from kernelindex.ops.health import health

        return render(request, "kernelindex/health.html", {**self.each_context(request), "title": "Health", **health()})


class AdminConfig(apps.AdminConfig):
    default_site = "kernelindex.admin_config.AdminSite"
