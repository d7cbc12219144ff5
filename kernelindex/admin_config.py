from typing import Any

from django.contrib import admin
from django.contrib.admin import apps
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path


class AdminSite(admin.AdminSite):
    site_header = site_title = "KernelIndex admin"
    index_title = "Moderation and operation"
    index_template = "kernelindex/admin_index.html"

    def get_urls(self) -> list[Any]:
        return [path("health/", self.admin_view(self.health), name="health"), *super().get_urls()]

    def health(self, request: HttpRequest) -> HttpResponse:
        # Imported here, since this module is loaded before the models.
        from kernelindex.ops.health import health

        return render(request, "kernelindex/health.html", {**self.each_context(request), "title": "Health", **health()})


class AdminConfig(apps.AdminConfig):
    default_site = "kernelindex.admin_config.AdminSite"
