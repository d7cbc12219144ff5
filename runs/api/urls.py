from django.urls import path

from runs.api import (
    compare,
    devices,
    downloads,
    feed,
    implementations,
    models,
    operations,
    plans,
    projects,
    records,
    runs,
    search,
    search_batch,
)

urlpatterns = [
    path("search", search.Search.as_view(), name="api_search"),
    path("resolve/kernel", search.Resolve.as_view(), name="api_resolve"),
    path("resolve/kernel/batch", search_batch.ResolveBatch.as_view(), name="api_resolve_batch"),
    path("runs", runs.RunList.as_view(), name="api_runs"),
    path("runs/<reference>", runs.RunDetail.as_view(), name="api_run"),
    path("operations", operations.OperationList.as_view(), name="api_operations"),
    path("operations/<reference>", operations.OperationDetail.as_view(), name="api_operation"),
    path("implementations/<reference>", implementations.ImplementationDetail.as_view(), name="api_implementation"),
    path("projects/<slug>", projects.ProjectDetail.as_view(), name="api_project"),
    path("models", models.ModelList.as_view(), name="api_models"),
    path("models/plan", plans.PlanModel.as_view(), name="api_plan"),
    path("models/<slug>", models.ModelDetail.as_view(), name="api_model"),
    path("compare", compare.Compare.as_view(), name="api_compare"),
    path("records", records.RecordList.as_view(), name="api_records"),
    path("feed", feed.Feed.as_view(), name="api_feed"),
    path("hardware", devices.Hardware.as_view(), name="api_hardware"),
    path("manifests/<digest>", runs.ManifestDetail.as_view(), name="api_manifest"),
    path("exports/catalog.jsonl.zst", downloads.LatestExport.as_view(), name="api_export"),
    path("openapi.json", downloads.Description.as_view(), name="api_description"),
]
