from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from kernelindex.lib.web.paging import BadParameter
from runs.display.install_commands import install_command
from runs.models import Implementation
from runs.prepared import PreparedQuery
from runs.search.answers import search
from runs.search.query import MAX_LENGTH
from runs.search.references import page_named
from runs.search.titles import title_length

EXAMPLES = ["rmsnorm h100 fp32 2048x4096", "matmul 4096x4096", "cross entropy backward b200", "level1/71"]
_IMPLEMENTATION = PreparedQuery(lambda key: Implementation.objects.select_related("project").filter(pk=key), str)


@require_safe
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    if len(text) > MAX_LENGTH:
        raise BadParameter("q", f"A query may have {MAX_LENGTH} characters at most.")
    if address := page_named(text):
        return redirect(address)
    answer = search(text)
    query, top = answer.query, answer.hits[0] if answer.hits else None
    shown = Counter(hit.case.operation for hit in answer.hits)
    more = Counter((hit.case.operation, hit.case.title) for hit in answer.considered if not hit.mismatches)
    context = {
        "q": text,
        "answer": answer,
        "chips": [(each, answer.counts[each.term], query.text_without(each)) for each in query.filters],
        "top": top,
        "install": install_command(_IMPLEMENTATION(top.runs[0].implementation_id)[0]) if top else None,
        "more": [(slug, title, count) for (slug, title), count in more.items() if count > shown[slug]],
        "words": " ".join(each.value for each in query.of_kind("word")),
        "is_narrower": top and 0 < len(query.of_kind("word")) < title_length(top.case.title) - len(query.hints),
        "examples": EXAMPLES,
    }
    return render(request, "runs/search.jinja", context, using="jinja")
