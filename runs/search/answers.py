"""From what was typed to its answer: about a model, about a primitive, or from the titles of operations."""

from dataclasses import replace

from runs.search import case_search, group_search, retrieval
from runs.search.alternatives import as_makers, questions_in
from runs.search.answer import Answer
from runs.search.case_search import CaseSearch, usual_first
from runs.search.contenders import sides_compared
from runs.search.filters import GPU_KINDS, Filter, Query
from runs.search.hits import Hit, load_runs
from runs.search.model_search import answer_about_model
from runs.search.ordering import a_few_of_each, best_first
from runs.search.primitive_axes import in_axes_of
from runs.search.primitive_names import Naming, primitives_named
from runs.search.query import size_filter
from runs.search.understanding import understand
from runs.vocabulary.primitives import PRIMITIVES, Primitive

RUNS_SHOWN = 3
_RELATED_SHOWN = 8
_LONGEST_SMALL_NUMBER = 3


def search(text: str, *, runs_shown: int = RUNS_SHOWN, preferred: str = "", is_wide: bool = False) -> Answer:
    """`preferred` is the key of a group to put first, if it is among those found. `is_wide` considers more of them."""
    query, counts = understand(text)
    answer, *alternatives = (_answer(each, counts, is_wide or bool(preferred)) for each in questions_in(query))
    if not answer.is_exact and not alternatives and (sides := sides_compared(answer.query)):
        apart = [_answer(answer.asked.changed(without=sides, adding=[side]), counts, is_wide) for side in sides[:2]]
        if all(each.is_exact for each in apart):
            answer, alternatives = replace(apart[0], were_never_compared=True), apart[1:]
    answer = with_runs(answer, runs_shown=runs_shown, preferred=preferred)
    answer.alternatives = [with_runs(each, runs_shown=runs_shown) for each in alternatives]
    if answer.kind == "case" and answer.hits and answer.has_no_rival:
        answer.contested = load_runs(_contested_near(answer), Query(), runs_shown)
    return answer


def with_runs(answer: Answer, *, runs_shown: int, preferred: str = "") -> Answer:
    considered = sorted(answer.considered, key=lambda hit: hit.summary.key != preferred)
    hits = load_runs(a_few_of_each(considered), answer.query, runs_shown)
    kind = answer.kind if hits or answer.kind == "plan" else "none"
    return replace(answer, kind=kind, considered=considered, hits=hits)


def _answer(query: Query, counts: dict[str, int], is_wide: bool) -> Answer:
    answer = _found(query, counts, is_wide)
    # `flashinfer` is a source of B200 figures, and also a library that others have timed on an H100.
    if not answer.is_exact and "source:flashinfer" in query.terms:
        other = _found(as_makers(query), counts, is_wide)
        answer = other if other.is_exact else answer
    return replace(answer, considered=best_first(answer.considered, answer.query))


def _found(query: Query, counts: dict[str, int], is_wide: bool) -> Answer:
    is_by_reference = bool(query.of_kind("ref", "family"))
    if query.of_kind("model") and not is_by_reference and (answer := answer_about_model(query, counts)):
        return answer
    naming = None if is_by_reference else primitives_named(query)
    unmeasured = None
    if naming and not _is_in_a_title(query, naming, counts):
        answer = _about_primitive(query, counts, naming, is_wide)
        if answer.considered:
            return answer
        unmeasured = answer.primitive
    hits = group_search.exact_hits(query, counts) or group_search.nearest_hits(query, counts)
    return replace(group_search.answer_of(hits, query, counts), unmeasured=unmeasured)


def _is_in_a_title(query: Query, naming: Naming, counts: dict[str, int]) -> bool:
    """ "matmul transposed" says more than a primitive's name, and an operation is called so."""
    known = [each for each in query.of_kind("word") if counts.get(each.term)]
    if query.axes and known != query.of_kind("word"):
        return False
    if all(_is_small_number(each) or each not in known for each in naming.other_words):
        return False
    return bool(retrieval.operations_with([[each.term for each in known]], counts, 1))


def _is_small_number(word: Filter) -> bool:
    return word.value.isdigit() and len(word.value) <= _LONGEST_SMALL_NUMBER


def _about_primitive(query: Query, counts: dict[str, int], naming: Naming, is_wide: bool) -> Answer:
    primitives = [PRIMITIVES[slug] for slug in naming.primitives]
    answers = []
    for primitive in primitives:
        found = CaseSearch(primitive, _read_as(primitive, query, naming), counts)
        answers.append(found.answer(usual_first(primitive), is_wide=is_wide))
        if answers[-1].is_exact:
            break
    answer = answers[-1] if answers[-1].is_exact else next((each for each in answers if each.considered), answers[0])
    if not answer.is_exact and (hits := _namesakes(query, counts, primitives)):
        answer = group_search.answer_of(hits, query, counts)
    elif answer.primitive and query.of_kind("word"):
        terms = [each.term for each in query.of_kind("word", "dtype", *GPU_KINDS)]
        if all(map(counts.get, terms)):
            answer.operations = retrieval.operations_listed(
                terms, counts, _RELATED_SHOWN, f"primitive:{answer.primitive.slug}"
            )
    answer.other_primitives = [each for each in primitives if each is not answer.primitive]
    return answer


def _read_as(primitive: Primitive, query: Query, naming: Naming) -> Query:
    # Beside a word that is not understood, as in `v2`, a number is more likely part of a name.
    numbers = naming.other_words if all(map(_is_small_number, naming.other_words)) else []
    said = [each for each in query.of_kind("word") if each not in naming.other_words or each in numbers]
    named = Filter.of("primitive", primitive.slug, primitive.title)
    sizes = [size_filter(int(each.value)) for each in numbers]
    return in_axes_of(primitive, query.changed(without=said, adding=[named, *naming.variants, *sizes]))


def _namesakes(query: Query, counts: dict[str, int], primitives: list[Primitive]) -> list[Hit]:
    """Operations called so that are no other primitive, such as a contest's GEMM, which is timed over a suite.

    A KernelBench problem with a longer name is a chain of several operations.
    """
    slugs = {primitive.slug for primitive in primitives}

    def is_namesake(hit: Hit) -> bool:
        group = hit.summary
        if group.case:
            return group.case.primitive in slugs
        return not (group.reference and group_search.title_says_more(group.title, query))

    return list(filter(is_namesake, group_search.exact_hits(query, counts)))


def _contested_near(answer: Answer) -> list[Hit]:
    lone = answer.hits[0]
    if case := lone.summary.case:
        most_exact = max((term for term in lone.summary.hardware_terms.split() if term.startswith("gpu:")), key=len)
        return case_search.contested_near(case, [Filter(most_exact, lone.summary.gpu, most_exact)])
    return group_search.contested_near(lone, answer.query)
