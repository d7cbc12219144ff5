from django.urls import path

from reruns.reproductions import api

urlpatterns = [
    path("api/v1/runs/<reference>/reproduction", api.ReproductionTerms.as_view(), name="api_reproduction"),
    path("api/v1/runs/<reference>/reproductions", api.Reproductions.as_view(), name="api_reproductions"),
]
