from django.urls import path, re_path
from django.views.decorators.http import require_safe

from runs.page_cache import View, cacheable
from runs.pages import (
    api_reference,
    badge,
    compare,
    crawling,
    devices,
    downloads,
    feeds,
    home,
    implementations,
    llms_txt,
    methodology,
    models,
    operation_lists,
    operations,
    projects,
    records,
    runs,
    search,
    speed_ups,
    wanted,
)
from runs.pages.history.views import case_list, case_page
from runs.pages.primitives.views import primitive_list, primitive_page


def _page(view: View) -> View:
    return cacheable(require_safe(view))


urlpatterns = [
    path("runs/<reference>", _page(runs.run_page), name="run"),
    path("search", _page(search.search_page), name="search"),
    path("runs/<reference>/manifest.json", _page(downloads.manifests), name="run_manifests"),
    path("runs/<reference>/spec.json", _page(downloads.digested_bytes), name="run_spec"),
    path("runs/<reference>/badge.svg", _page(badge.badge), name="badge"),
    re_path(
        r"^runs/(?P<reference>[^/]+)/citation\.(?P<extension>txt|bib|json)$",
        _page(downloads.citation),
        name="citation",
    ),
    re_path(r"^artifacts/(?P<digest>sha256:[0-9a-f]{64})$", require_safe(downloads.artifact), name="artifact"),
    path("runs", _page(runs.run_list), name="runs"),
    path("", _page(home.home), name="home"),
    path("pick-primitive", require_safe(home.pick_primitive), name="pick_primitive"),
    path("primitives", _page(primitive_list), name="primitives"),
    path("primitives/<slug:slug>", _page(primitive_page), name="primitive"),
    path("models", _page(models.model_list), name="models"),
    path("models/pasted", cacheable(models.pasted_model), name="pasted_model"),
    path("models/<slug>", _page(models.model_page), name="model"),
    path("operations", _page(operation_lists.operation_list), name="operations"),
    path("operations/<slug:slug>", _page(operations.operation_page), name="operation"),
    path("operations/<slug:slug>/cases", _page(operation_lists.group_list), name="operation_groups"),
    path("operations/<slug:slug>/records.atom", _page(feeds.record_feed), name="operation_feed"),
    path("implementations", _page(implementations.implementation_list), name="implementations"),
    path("implementations/<slug:slug>", _page(implementations.implementation_page), name="implementation"),
    path("projects", _page(projects.project_list), name="projects"),
    path("projects/<slug:slug>", _page(projects.project_page), name="project"),
    path("projects/<slug:slug>/cases", _page(case_list), name="project_cases"),
    path("projects/<slug:slug>/cases/<slug:case>", _page(case_page), name="project_case"),
    path("gpus", _page(devices.device_list), name="gpus"),
    path("gpus/<slug:slug>", _page(devices.device_page), name="gpu"),
    path("records", _page(records.record_list), name="records"),
    path("records.atom", _page(feeds.record_feed), name="record_feed"),
    path("sources/<slug:slug>/speed-ups", _page(speed_ups.speed_ups), name="speed_ups"),
    path("compare", _page(compare.compare_page), name="compare"),
    path("wanted", _page(wanted.wanted), name="wanted"),
    path("methodology", _page(methodology.methodology), name="methodology"),
    path("api", _page(api_reference.api_reference), name="api_reference"),
    re_path(r"^exports/catalog-(?P<sha256>[0-9a-f]{64})\.jsonl\.zst$", require_safe(downloads.export), name="export"),
    re_path(r"^exports/runs-(?P<sha256>[0-9a-f]{64})\.parquet$", require_safe(downloads.flat_table), name="flat_table"),
    path("llms.txt", _page(llms_txt.llms_txt), name="llms_txt"),
    path("robots.txt", _page(crawling.robots), name="robots"),
    path("sitemap.xml", _page(crawling.sitemap_index), name="sitemap"),
    # A sitemap may list only what lies under its own folder.
    path("sitemap-pages.xml", _page(crawling.sitemap_of_pages), name="sitemap_pages"),
    path("sitemap-runs-<int:number>.xml", _page(crawling.sitemap_of_runs), name="sitemap_runs"),
    # Crawlers still know these.
    path("sitemaps/pages.xml", _page(crawling.sitemap_of_pages), name="former_sitemap_pages"),
    path("sitemaps/runs-<int:number>.xml", _page(crawling.sitemap_of_runs), name="former_sitemap_runs"),
]
