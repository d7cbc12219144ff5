from collections import Counter
from functools import lru_cache
from typing import Any
from urllib.parse import quote
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers

from kernelindex.lib.db.prepared import PreparedQuery
from kernelindex.lib.web.links import path_to
from kernelindex.lib.web.paging import BadParameter
from runs.catalog_facts import reading_facts
from runs.models import Implementation, Source, primitive_url
from runs.queries.kept_directions import directions_by_key
from runs.queries.search import summaries
from runs.queries.search.replies import Reply
from runs.search.answer import Answer
from runs.search.answers import search
from runs.search.examples import EXAMPLES
from runs.search.finding.large_operations import large_operations
from runs.search.reading.query import MAX_LENGTH
from runs.search.references import page_named
from runs.sections import HOME_NOTICES
from runs.vocabulary.primitives import variant_label

_IMPLEMENTATION_OF_RUN = PreparedQuery(lambda run_id: Implementation.objects.filter(runs=run_id).only("slug"), UUID)
# The link that removes a filter repeats the words of all the others.
_quoted = lru_cache(64)(quote)


@reading_facts()
def search_page(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    if len(text) > MAX_LENGTH:
        raise BadParameter("q", f"A query may have {MAX_LENGTH} characters at most.")
    if address := page_named(text):
        return redirect(address)
    answer = search(text, is_brief=True)
    context = {
        "q": text,
        "answer": answer,
        "reply": Reply(text, answer),
        "examples": EXAMPLES,
        "variant_label": variant_label,
        "words": " ".join(answer.query.values_of("word")),
        # An import that is under way may yet bring what is lacking.
        "is_being_filled": not answer.is_exact and any(notice.context() for notice in HOME_NOTICES),
        "sources": _credited_sources(answer),
        "further": _further_cases(answer),
        "more": _operations_with_more_groups(answer),
    }
    if answer.kind == "case":
        context |= _about_the_case(answer)
    elif answer.kind == "leaders":
        context |= _about_the_leader(answer)
    response = render(request, "runs/search/page.jinja", context)
    if context["is_being_filled"]:
        add_never_cache_headers(response)
    return response


def search_url(text: str) -> str:
    return f"{path_to('search')}?q={'%20'.join(map(_quoted, text.split(' ')))}"


def _credited_sources(answer: Answer) -> list[Source]:
    """They were loaded with the runs."""
    sources = {hit.runs[0].source for hit in answer.hits + answer.contested}
    return sorted((source for source in sources if source.credit), key=lambda source: source.slug)


def _further_cases(answer: Answer) -> list[tuple[str, str, str]]:
    """Each one's address, name and GPU. A figure would need its run's warnings beside it, so none is given."""
    return [
        (primitive_url(case, group.device_id), summaries.case_label(case), group.gpu)
        for group in answer.further
        if (case := group.case)
    ]


def _about_the_case(answer: Answer) -> dict[str, Any]:
    return {
        "claim": summaries.claim_of(answer),
        "case_in_words": summaries.case_in_words(answer),
        "against_others": summaries.against_others(answer) if answer.best.may_lead else "",
        "directions": directions_by_key(answer.best.implementation_id),
    }


def _about_the_leader(answer: Answer) -> dict[str, Any]:
    """The code with which it wins one of the shapes, if it wins any."""
    won = [lead for leader in answer.leaders[:1] for lead in leader.leads if lead.margin]
    if not won:
        return {"leading": None}
    (leading,) = _IMPLEMENTATION_OF_RUN(won[0].run_id)
    return {"leading": leading, "directions": directions_by_key(leading.key)}


def _operations_with_more_groups(answer: Answer) -> list[tuple[str, str, int | None]]:
    """Each one's slug, title and matching groups. An answer that lists operations has them all already."""
    if answer.kind == "operations" or answer.primitive:
        return []
    shown = Counter(hit.summary.operation for hit in answer.hits)
    found = Counter((hit.summary.operation, hit.summary.title) for hit in answer.considered if not hit.mismatches)
    # Of a large operation only a few groups were read, so its number is unknown.
    large = large_operations() if answer.kind == "leaders" else {}
    return [
        (slug, title, None if slug in large else count)
        for (slug, title), count in found.items()
        if count > shown[slug] or slug in large
    ]
