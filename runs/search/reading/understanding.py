"""Reads a query with the catalog's help: its makers' names, and its words for mending typing mistakes."""

from dataclasses import replace

from runs.catalog_facts import reading_facts
from runs.search.filters import Filter, Query
from runs.search.index import makers
from runs.search.index.terms import names_of_gpus_and_sources, operation_counts, words_in_titles
from runs.search.reading import spelling
from runs.search.reading.alternatives import questions_in, readings_of
from runs.search.reading.model_names import LISTED_FAMILIES
from runs.search.reading.phrases import spoken_words
from runs.search.reading.plans import PLAN_WORDS
from runs.search.reading.primitive_names import name_words, naming_words, primitives_named
from runs.search.reading.query import parse
from runs.search.reading.stop_words import STOP_WORDS
from runs.search.words import other_spellings, pieces_of

_LONGEST_NAME = 4
_MOST_TOKENS_TRIED = 16
_OTHER_WORDS = frozenset(
    """forward backward liger flashinfer kernelbench aiconfigurator flash modal fastest quickest kernel kernels
    benchmark performance implementation latency throughput problem""".split()  # noqa: SIM905
)


@reading_facts()
def understand(text: str) -> tuple[Query, dict[str, int]]:
    """With the number of operations that each filter's term finds by itself."""
    names = names_of_gpus_and_sources()
    query = parse(text, names)
    counts = _counts(query)
    if unknown := [each for each in query.of_kind("word", "size", "by") if is_unknown(each, counts)]:
        tokens = text.split()
        spans = _spans(tokens)
        is_a_maker = operation_counts(set(spans.values()))
        strange = [each for each in unknown if each.value not in _OTHER_WORDS]
        named = _with_makers(tokens, [span for span, term in spans.items() if is_a_maker[term]], strange, names)
        mended, corrections = _mended(named, {each.value for each in unknown}, words_in_titles())
        if mended != tokens:
            query = replace(parse(" ".join(mended), names), corrections=corrections)
            counts = _counts(query)
    return query, counts


def _counts(query: Query) -> dict[str, int]:
    """With the terms that an answer may put in place of the query's own."""
    naming = primitives_named(query)
    primitives = [f"primitive:{slug}" for slug in naming.primitives] if naming else []
    read = [term for question in questions_in(query) for each in readings_of(question) for term in each.terms]
    return operation_counts({*query.terms, *primitives, *read})


def is_unknown(wanted: Filter, counts: dict[str, int]) -> bool:
    is_ours = wanted.kind == "word" and (wanted.value in naming_words() or wanted.value in PLAN_WORDS)
    return not counts.get(wanted.term) and not is_ours


def _spans(tokens: list[str]) -> dict[tuple[int, int], str]:
    """For each run of tokens, the longest first, the term that it would have if it were a maker's name."""
    count = min(len(tokens), _MOST_TOKENS_TRIED)
    return {
        (start, start + length): f"by:{makers.key_of(''.join(tokens[start : start + length]))}"
        for length in range(_LONGEST_NAME, 0, -1)
        for start in range(count - length + 1)
    }


def _with_makers(
    tokens: list[str], found: list[tuple[int, int]], unknown: list[Filter], names: frozenset[str]
) -> list[str]:
    """Anyone can enter a contest as "softmax" or "h100", so a name counts only where it means nothing else."""
    tokens = list(tokens)
    for start, end in found:
        name = " ".join(tokens[start:end])
        is_free = all(tokens[start:end]) and ":" not in name
        if is_free and not set(unknown).isdisjoint(parse(name, names).filters):
            tokens[start:end] = [f'by:"{name.replace(chr(34), "")}"', *[""] * (end - start - 1)]
    return tokens


def _mended(tokens: list[str], unknown: set[str], words: frozenset[str]) -> tuple[list[str], dict[str, str]]:
    known = {*words, *other_spellings(), *name_words(), *PLAN_WORDS, *spoken_words(), *LISTED_FAMILIES, *_OTHER_WORDS}
    corrections: dict[str, str] = {}

    def mend(piece: str) -> str:
        if piece not in unknown or not piece.isalpha() or piece in known:
            return piece
        if stem := spelling.singular(piece, known | STOP_WORDS | naming_words()):
            return stem
        parts = spelling.correct(piece, known) or [piece]
        if "".join(parts) != piece:
            corrections[piece] = " ".join(parts)
        # Parts of a title stay one token, or the `gpt` of minigpt would be read as a maker.
        return "_".join(parts) if words.issuperset(parts) else " ".join(parts)

    def mend_token(token: str) -> str:
        pieces = pieces_of(token)
        if ":" in token or unknown.isdisjoint(pieces):
            return token
        mended = list(map(mend, pieces))
        # Written apart, the `liger` of LigerRMSNorm is a name again.
        has_a_name = not (unknown & known).isdisjoint(pieces)
        return " ".join(mended) if mended != pieces or has_a_name else token

    return list(map(mend_token, tokens)), corrections
