from django.contrib import admin
from django.urls import include, path

from kernelindex import views

urlpatterns = [
    # Routes are tried in turn, and a prefix is ruled out in one step.
    path("api/v1/", include("runs.api.urls")),
    path("", include("runs.pages.urls")),
    path("", include("runs.citing.urls")),
    path("", include("sources.urls")),
    path("", include("attestations.urls")),
    path("", include("reruns.urls")),
    path("", include("accounts.urls")),
    path("admin/", admin.site.urls),
    path("healthz", views.healthz, name="healthz"),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler429 = views.too_many_requests
handler404 = views.not_found
handler500 = views.server_error
