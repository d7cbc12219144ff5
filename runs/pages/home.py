from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers

from kernelindex.lib.web.links import path_to
from runs.display.selections import short_gpu_name
from runs.models import CatalogState, Source
from runs.models.index import EVERYTHING, totals_by_value, totals_of
from runs.pages.overview import overview_of
from runs.queries.fastest_known import selections
from runs.queries.gpu_overview import gpus_by_coverage
from runs.queries.newest_records import RECORDS_ON_HOME_PAGE, newest_records
from runs.search.examples import EXAMPLES
from runs.sections import HOME_NOTICES
from runs.vocabulary.models import MODELS
from runs.vocabulary.models.setting import PHASES
from runs.vocabulary.primitives import PRIMITIVES

_GPUS_AS_CHIPS = 7


def home(request: HttpRequest) -> HttpResponse:
    notices = [{"template": each.template, "context": found} for each in HOME_NOTICES if (found := each.context())]
    measured = selections()
    gpus = gpus_by_coverage(measured)
    gpu = request.GET.get("gpu") or next(iter(gpus), "")
    if gpu and gpu not in gpus:
        raise Http404("This catalog has no run of a primitive on such a GPU.")
    measured_primitives = {each.primitive for each in measured}
    dtypes = sorted({each.dtype for each in measured if each.dtype})
    context = {
        "notices": notices,
        "is_sample": CatalogState.objects.filter(sample_size__gt=0).exists(),
        "examples": EXAMPLES,
        "primitives": {slug: each.title for slug, each in PRIMITIVES.items() if slug in measured_primitives},
        "dtypes": {"": "any"} | {dtype: dtype for dtype in dtypes},
        "models": {slug: model.title for slug, model in MODELS.items()},
        "phases": {phase: phase for phase in PHASES},
        "gpus": gpus,
        "short_names": {slug: short_gpu_name(name) for slug, name in gpus.items()},
        "gpu": gpu,
        "gpu_chips": list(dict.fromkeys([*list(gpus)[:_GPUS_AS_CHIPS], gpu])),
        "overview": overview_of(gpu),
        "totals": totals_of(EVERYTHING),
        "gpu_count": len(totals_by_value("device")),
        "records": newest_records(RECORDS_ON_HOME_PAGE),
        "sources": Source.objects.order_by("slug"),
    }
    response = render(request, "runs/home.jinja", context)
    if notices:
        add_never_cache_headers(response)
    return response


def pick_primitive(request: HttpRequest) -> HttpResponse:
    """Without JavaScript, a form cannot put a choice into the path."""
    slug = request.GET.get("primitive")
    if slug not in PRIMITIVES:
        raise Http404("This site knows no such primitive.")
    choices = {name: value for name in ("gpu", "dtype") if (value := request.GET.get(name))}
    return redirect(f"{path_to('primitive', slug)}?{urlencode(choices)}")
