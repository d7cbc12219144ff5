"""What a word that the index lacks was meant to be."""

from collections.abc import Collection

from rapidfuzz import process
from rapidfuzz.distance import OSA

from runs.search.words import other_spellings, respell

_SHORTEST_CORRECTED = 4
_SHORTEST_WITH_TWO_SLIPS = 8


def correct(word: str, vocabulary: Collection[str]) -> list[str]:
    """Known words, or none: `maxpool` is two run together, and `sofmax` one mistyped."""
    known = {*vocabulary, *other_spellings()}
    similar = _closest(word, known, slips=1)
    parts = _split(word, known)
    # A short piece is more often a slip of the finger than a word.
    if parts and not (similar and min(map(len, parts)) < 3):
        return respell(parts)
    if not similar and len(word) >= _SHORTEST_WITH_TWO_SLIPS:
        similar = _closest(word, known, slips=2)
    return respell([similar]) if similar else []


def _closest(word: str, known: set[str], slips: int) -> str | None:
    if len(word) < _SHORTEST_CORRECTED:
        return None
    found = process.extractOne(word, sorted(known), scorer=OSA.distance, score_cutoff=slips)
    return found[0] if found else None


def _split(word: str, known: set[str]) -> list[str] | None:
    """Into as few known words as there can be."""
    best: dict[int, list[str]] = {0: []}
    for end in range(2, len(word) + 1):
        ways = [
            [*before, word[start:end]] for start, before in best.items() if end - start > 1 and word[start:end] in known
        ]
        if ways:
            best[end] = min(ways, key=len)
    return best.get(len(word))
