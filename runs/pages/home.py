from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from runs.models import CatalogState, Source
from runs.models.index import EVERYTHING, totals_by_value, totals_of
from runs.pages.operations import families, most_measured
from runs.queries.newest_records import RECORDS_ON_HOME_PAGE, newest_records
from runs.search.examples import EXAMPLES
from runs.sections import HOME_NOTICES


def home(request: HttpRequest) -> HttpResponse:
    notices = [{"template": each.template, "context": found} for each in HOME_NOTICES if (found := each.context())]
    context = {
        "notices": notices,
        "is_sample": CatalogState.objects.filter(sample_size__gt=0).exists(),
        "totals": totals_of(EVERYTHING),
        "gpu_count": len(totals_by_value("device")),
        "families": families(),
        "most_measured": most_measured(),
        "examples": EXAMPLES,
        "records": newest_records(RECORDS_ON_HOME_PAGE),
        "sources": Source.objects.order_by("slug"),
    }
    response = render(request, "runs/home.jinja", context)
    if notices:
        add_never_cache_headers(response)
    return response
