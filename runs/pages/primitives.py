from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from runs.queries.fastest_known import selections
from runs.vocabulary.primitives import PRIMITIVES


def primitive_list(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/primitives.jinja", {"primitives": PRIMITIVES.values()})


def primitive_page(request: HttpRequest, slug: str) -> HttpResponse:
    if slug not in PRIMITIVES:
        raise Http404("This site knows no such primitive.")
    return render(request, "runs/primitive/page.jinja", {"primitive": PRIMITIVES[slug], "selections": selections(slug)})
