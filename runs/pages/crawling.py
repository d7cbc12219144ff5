"""robots.txt and the sitemap."""

from html import escape

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse

from kernelindex.lib.db.digests import digests_beginning
from kernelindex.lib.web.links import path_to, url_to
from runs.catalog_facts import until_next_write
from runs.models import Device, OperationRevision, Project, Run, Source
from runs.models.index import EVERYTHING, totals_of
from runs.sections import SITEMAP_FINDERS
from runs.vocabulary.models import MODELS
from runs.vocabulary.primitives import PRIMITIVES

_RUNS_PER_PART = 2000
_LISTS = [
    *("home", "primitives", "models", "operations", "records", "gpus", "projects", "sources", "rerun_queue"),
    *("wanted", "leaderboards", "snapshots", "methodology", "api_reference"),
]
_PRIVATE = ["/admin/", "/account", "/reports/", "/submit", "/follow/", "/unsubscribe/"]
_ENDLESS = ["/search", "/compare", "/cite?", "/api/v1/", "/models/pasted", "/models/*?", "/primitives/*&"]
_FORMS = ["/*/new$", "/*/report$"]
_TABLE_OPTIONS = ["/*sort=", "/*filter=", "/*format=", "/*branch=", "/*weak="]


def robots(request: HttpRequest) -> HttpResponse:
    rules = [f"Disallow: {path}" for path in _PRIVATE + _ENDLESS + _FORMS + _TABLE_OPTIONS]
    lines = ["User-agent: *", *rules, f"Sitemap: {url_to('sitemap')}"]
    return HttpResponse("\n".join(lines) + "\n", content_type="text/plain")


def sitemap_index(request: HttpRequest) -> HttpResponse:
    parts = [path_to("sitemap_pages"), *(path_to("sitemap_runs", number) for number in range(_part_count()))]
    return _sitemap("sitemapindex", "sitemap", parts)


def sitemap_of_pages(request: HttpRequest) -> HttpResponse:
    paths = [path_to(route) for route in _LISTS]
    paths += [path_to("model", slug) for slug in MODELS]
    paths += [path_to("primitive", slug) for slug in PRIMITIVES]
    for route, model in (("gpu", Device), ("project", Project), ("source", Source)):
        slugs = model.objects.order_by("slug").values_list("slug", flat=True)[:10_000]
        paths += [path_to(route, slug) for slug in slugs]
    return _sitemap("urlset", "url", paths + _paths_of_other_apps())


@until_next_write
def _paths_of_other_apps() -> list[str]:
    return [path for find_paths in SITEMAP_FINDERS for path in find_paths()]


def sitemap_of_runs(request: HttpRequest, number: int) -> HttpResponse:
    """Digests are spread evenly, so a range of them is a part that an index finds without counting rows."""
    count = _part_count()
    if number >= count:
        raise Http404("The sitemap has no such part.")
    in_part = {"digest__range": _digests_in_part(number, count)}
    revisions = OperationRevision.objects.filter(**in_part, operation__run_count__gt=0)
    paths = [path_to("operation", slug) for slug in sorted(set(revisions.values_list("operation", flat=True)))]
    for key, project, case in Run.objects.listed().filter(**in_part).values_list("id", "project_slug", "history_key"):
        paths.append(path_to("run", key))
        if project:
            paths.append(path_to("project_case", project, case))
    return _sitemap("urlset", "url", paths)


def _sitemap(root: str, item: str, paths: list[str]) -> HttpResponse:
    """Django's own takes the request's host, and ten times as long."""
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">',
        *(f"<{item}><loc>{escape(settings.SITE_URL + path)}</loc></{item}>" for path in paths),
        f"</{root}>",
    ]
    return HttpResponse("\n".join(lines), "application/xml", headers={"X-Robots-Tag": "noindex, noodp, noarchive"})


def _part_count() -> int:
    return 1 + totals_of(EVERYTHING).runs // _RUNS_PER_PART


def _digests_in_part(part: int, count: int) -> tuple[str, str]:
    first, next_parts_first = part * 16**6 // count, (part + 1) * 16**6 // count
    lowest, _ = digests_beginning(f"{first:06x}")
    _, highest = digests_beginning(f"{next_parts_first - 1:06x}")
    return lowest, highest
