from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from runs.pages.glossary import TERMS
from runs.policy import evidence


def methodology(request: HttpRequest) -> HttpResponse:
    terms = {term: meaning for term, meaning in sorted(TERMS.items()) if term not in evidence.MEANINGS}
    return render(request, "runs/methodology.jinja", {"terms": terms, "levels": evidence.MEANINGS})
