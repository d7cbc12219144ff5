from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from kernelindex.lib.db.prepared import PreparedQuery
from kernelindex.lib.web.paging import BadParameter
from runs.display.getting_code.directions import directions_to
from runs.models import Implementation
from runs.search.answers import search
from runs.search.examples import EXAMPLES
from runs.search.query import MAX_LENGTH
from runs.search.references import page_named
from runs.search.titles import title_length

_IMPLEMENTATION = PreparedQuery(
    lambda key: Implementation.objects.select_related("project", "revision", "source_file").filter(pk=key), str
)


def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    if len(text) > MAX_LENGTH:
        raise BadParameter("q", f"A query may have {MAX_LENGTH} characters at most.")
    if address := page_named(text):
        return redirect(address)
    answer = search(text)
    context = {"q": text, "answer": answer, "examples": EXAMPLES}
    if answer.hits:
        top, words = answer.hits[0], [word.value for word in answer.query.of_kind("word")]
        shown = Counter(hit.summary.operation for hit in answer.hits)
        found = Counter((hit.summary.operation, hit.summary.title) for hit in answer.considered if not hit.mismatches)
        (fastest,) = _IMPLEMENTATION(top.runs[0].implementation_id)
        context |= {
            "directions": directions_to(fastest, fastest.revision.manifest),
            "more": [(slug, title, count) for (slug, title), count in found.items() if count > shown[slug]],
            "words": " ".join(words),
            "title_says_more": words and title_length(top.summary.title) > len(words) + len(answer.query.hints),
        }
    return render(request, "runs/search/page.jinja", context)
