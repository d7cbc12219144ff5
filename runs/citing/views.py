from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from accounts.clients import client_of
from runs.citing.files import table_file
from runs.citing.reopening import Reopened, public_names
from runs.citing.storing import citable_table, cite
from runs.citing.tables import fingerprint
from runs.pages.downloads import citation_file


# A cached page has no token. None is needed: no name goes on a citation, and another site's form stores nothing.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def cite_table(request: HttpRequest) -> HttpResponse:
    """Stores the table if the visitor has seen these very figures, and otherwise shows them."""
    is_pressed = request.method == "POST" and request.headers.get("Sec-Fetch-Site") != "cross-site"
    asked = request.POST if request.method == "POST" else request.GET
    table = citable_table(asked.get("kind", ""), asked.get("subject", ""))
    seen = asked.get("seen") if is_pressed else None
    if seen == fingerprint(table.rows):
        stored = cite(table, client_of(request), user_id=request.user.pk)
        return HttpResponseRedirect(stored.get_absolute_url(), status=303)
    context = {"table": table, "names": public_names(table), "has_changed": bool(seen)}
    return render(request, "runs/citing/preview.jinja", context, status=409 if seen else 200)


def cited_page(request: HttpRequest, key: str) -> HttpResponse:
    cited = Reopened.find(key)
    if "format" in request.GET:
        return table_file(cited, request.GET["format"])
    return render(request, "runs/citing/page.jinja", {"cited": cited, "table": cited.table, "citation": cited.citation})


def citation(request: HttpRequest, key: str, extension: str) -> HttpResponse:
    return citation_file(Reopened.find(key).citation, extension)


def digested_bytes(request: HttpRequest, key: str) -> HttpResponse:
    return HttpResponse(Reopened.find(key).stored.text, content_type="application/json")
