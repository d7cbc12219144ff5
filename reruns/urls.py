from django.urls import path, re_path

from reruns import api, views
from reruns.offers import views as offers
from reruns.reproductions.api import Reproductions, ReproductionTerms

urlpatterns = [
    path("reruns", views.queue_page, name="rerun_queue"),
    path("runs/<reference>/reruns", views.all_reruns, name="reruns"),
    path("runs/<reference>/reruns/new", views.new_request, name="request_rerun"),
    path("runners/new", offers.new_offer, name="offer_machine"),
    path("account/machines/<int:offer_id>/token", offers.new_token, name="offer_token"),
    path("account/machines/<int:offer_id>/withdraw", offers.withdraw, name="withdraw_offer"),
    re_path(r"^tensors/(?P<digest>sha256:[0-9a-f]{64})$", views.recorded_tensor, name="tensor"),
    path("api/v1/runs/<reference>/reproduction", ReproductionTerms.as_view(), name="api_reproduction"),
    path("api/v1/runs/<reference>/reproductions", Reproductions.as_view(), name="api_reproductions"),
    path("api/v1/runner/enroll", api.Enroll.as_view(), name="api_enroll"),
    path("api/v1/runner/claim", api.ClaimJob.as_view(), name="api_claim_job"),
    path("api/v1/runner/jobs/<uuid:job_id>/lease", api.RenewLease.as_view(), name="api_renew_lease"),
    path("api/v1/runner/jobs/<uuid:job_id>/release", api.ReleaseJob.as_view(), name="api_release_job"),
    path("api/v1/runner/results", api.Results.as_view(), name="api_results"),
]
