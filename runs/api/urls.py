from django.urls import path

from runs.api import compare, implementations, operations, records, runs
from runs.api import devices as catalog
from runs.api import search as resolver

urlpatterns = [
    path("search", resolver.Search.as_view()),
    path("resolve/kernel", resolver.Resolve.as_view()),
    path("runs", runs.RunList.as_view()),
    path("runs/<reference>", runs.RunDetail.as_view()),
    path("operations", operations.OperationList.as_view()),
    path("operations/<reference>", operations.OperationDetail.as_view()),
    path("implementations/<reference>", implementations.ImplementationDetail.as_view()),
    path("projects/<slug>", implementations.ProjectDetail.as_view()),
    path("compare", compare.Compare.as_view()),
    path("records", records.RecordList.as_view()),
    path("hardware", catalog.Hardware.as_view()),
    path("manifests/<digest>", runs.ManifestDetail.as_view()),
    path("exports/catalog.jsonl.zst", catalog.LatestExport.as_view()),
    path("openapi.json", catalog.Description.as_view()),
]
