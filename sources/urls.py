from django.urls import path

from sources import api, views
from sources.evaluations import views as scoring
from sources.submissions import api as submissions_api
from sources.submissions import views as submissions

urlpatterns = [
    path("api/v1/sources", api.Sources.as_view()),
    path("score", scoring.score_page),
    path("score.csv", scoring.score_download),
    path("sources", views.source_list),
    path("sources/<slug:slug>", views.source_page),
    path("sources/<slug:slug>/imports/<int:number>", views.import_page),
    path("submit", submissions.new_submission),
    path("submit/<uuid:submission_id>", submissions.submission_page),
    path("submit/<uuid:submission_id>/send/<int:revision>", submissions.send),
    path("submit/<uuid:submission_id>/discard", submissions.discard),
    path("submit/<uuid:submission_id>/retract", submissions.retract_submission),
    path("submit/<uuid:submission_id>/files/<int:file_id>", submissions.submitted_file),
    path("runs/<reference>/retract", submissions.retract_run),
    path("api/v1/submissions", submissions_api.Submissions.as_view()),
    path("api/v1/submissions/<uuid:submission_id>", submissions_api.SubmissionDetail.as_view()),
    path("api/v1/submissions/<uuid:submission_id>/send", submissions_api.SendSubmission.as_view()),
    path("api/v1/runs/<reference>/retraction", submissions_api.RetractRun.as_view()),
]
