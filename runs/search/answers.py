"""From what was typed to its answer: about a model, about a primitive, or from the titles of operations."""

from dataclasses import replace

from runs.catalog_facts import reading_facts, until_next_write
from runs.search.answer import Answer
from runs.search.filters import GPU_KINDS, Filter, Query
from runs.search.finding import case_search, group_search
from runs.search.finding.case_search import CaseSearch
from runs.search.finding.contenders import sides_compared
from runs.search.finding.hits import Hit, load_runs
from runs.search.finding.model_search import answer_about_model
from runs.search.finding.operations import operations_listed, operations_with
from runs.search.finding.ordering import a_few_of_each, best_first, nearest_and_further
from runs.search.index.case_retrieval import usual_first
from runs.search.index.facets import SUITE_TERM
from runs.search.index.retrieval import OperationSummary
from runs.search.index.terms import operation_counts
from runs.search.reading.alternatives import questions_in, readings_of
from runs.search.reading.plans import passes_implied
from runs.search.reading.primitive_axes import in_axes_of
from runs.search.reading.primitive_names import Naming, primitives_named
from runs.search.reading.query import size_filter
from runs.search.reading.understanding import understand
from runs.search.words import words_of
from runs.vocabulary.dtypes import DTYPES
from runs.vocabulary.primitives import PRIMITIVES, Primitive

RUNS_SHOWN = 3
_RELATED_SHOWN = 8
_LONGEST_SMALL_NUMBER = 3


@reading_facts()
def search(
    text: str, *, runs_shown: int = RUNS_SHOWN, preferred: str = "", is_wide: bool = False, is_brief: bool = False
) -> Answer:
    """`preferred` is the key of a group to put first, if it is among those found. `is_wide` considers more of them.

    Where nobody has measured a primitive's case, a brief answer has the runs of only the nearest one.
    """
    query, counts = understand(text)
    answer, *alternatives = (_answer(each, counts, is_wide or bool(preferred)) for each in questions_in(query))
    if not answer.is_exact and not alternatives and (sides := sides_compared(answer.query)):
        apart = [_answer(answer.asked.changed(without=sides, adding=[side]), counts, is_wide) for side in sides[:2]]
        if all(each.is_exact for each in apart):
            answer, alternatives = replace(apart[0], were_never_compared=True), apart[1:]
    answer = with_runs(answer, runs_shown=runs_shown, preferred=preferred, is_brief=is_brief)
    answer.alternatives = [with_runs(each, runs_shown=runs_shown, is_brief=is_brief) for each in alternatives]
    if answer.kind == "case" and answer.hits and answer.has_no_rival:
        answer.contested = load_runs(_contested_near(answer), Query(), runs_shown)
    return answer


def with_runs(answer: Answer, *, runs_shown: int, preferred: str = "", is_brief: bool = False) -> Answer:
    considered = sorted(answer.considered, key=lambda hit: hit.summary.key != preferred)
    shown, further = a_few_of_each(considered), answer.further
    if is_brief and shown and answer.primitive and answer.kind == "case" and not answer.is_exact:
        shown, further = nearest_and_further(considered)
    hits = load_runs(shown, answer.query, runs_shown)
    kind = answer.kind if hits or answer.kind == "plan" else "none"
    return replace(answer, kind=kind, considered=considered, hits=hits, further=further)


def _answer(query: Query, counts: dict[str, int], is_wide: bool) -> Answer:
    answers = (_found(each, counts, is_wide) for each in readings_of(query))
    answer = next(answers)
    if not answer.is_exact:
        answer = next((each for each in answers if each.is_exact), answer)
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
    return bool(operations_with([known], counts, 1))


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
        answer = replace(group_search.answer_of(hits, query, counts), namesake_of=primitives[0])
    elif answer.primitive and query.of_kind("word"):
        filters = tuple(query.of_kind("word", "dtype", *GPU_KINDS))
        if all(counts.get(each.term) for each in filters):
            answer.operations = _named_alike(answer.primitive.slug, filters)
    answer.other_primitives = [each for each in primitives if each is not answer.primitive]
    return answer


@until_next_write
def _named_alike(primitive: str, filters: tuple[Filter, ...]) -> list[OperationSummary]:
    """The same for every shape of a primitive on one GPU and in one dtype."""
    counts = operation_counts([each.term for each in filters])
    return operations_listed(filters, counts, _RELATED_SHOWN, f"primitive:{primitive}")


def _read_as(primitive: Primitive, query: Query, naming: Naming) -> Query:
    # Beside a word that is not understood, as in `v2`, a number is more likely part of a name.
    numbers = naming.other_words if all(map(_is_small_number, naming.other_words)) else []
    said = [each for each in query.of_kind("word") if each not in naming.other_words or each in numbers]
    named = Filter.of("primitive", primitive.slug, primitive.title)
    sizes = [size_filter(int(each.value)) for each in numbers]
    meant = [named, *naming.variants, *sizes, *passes_implied(query)]
    return in_axes_of(primitive, query.changed(without=said, adding=meant))


def _namesakes(query: Query, counts: dict[str, int], primitives: list[Primitive]) -> list[Hit]:
    """Operations called so that are no other primitive, such as a contest's GEMM, which is timed over a suite.

    Elsewhere a longer name is other work, as in "neighborhood attention". So is another of the family, as sparsemax is.
    """
    slugs, dtypes = {primitive.slug for primitive in primitives}, set(query.values_of("dtype"))

    def is_namesake(hit: Hit) -> bool:
        group = hit.summary
        if group.case:
            return group.case.primitive in slugs
        if SUITE_TERM in group.workload_terms:
            # "MXFP4 GEMM" reads bf16, and is no bf16 GEMM.
            in_title = DTYPES.keys() & group.title.lower().split()
            return not (dtypes and in_title) or bool(dtypes & in_title)
        has_its_name = set(query.values_of("word")) <= set(words_of(group.title))
        return has_its_name and not group_search.title_says_more(group.title, query)

    return list(filter(is_namesake, group_search.exact_hits(query, counts)))


def _contested_near(answer: Answer) -> list[Hit]:
    lone = answer.hits[0]
    if case := lone.summary.case:
        most_exact = max((term for term in lone.summary.hardware_terms.split() if term.startswith("gpu:")), key=len)
        return case_search.contested_near(case, [Filter(most_exact, lone.summary.gpu, most_exact)])
    return group_search.contested_near(lone, answer.query)
