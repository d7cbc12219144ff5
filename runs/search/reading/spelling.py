"""What a word that the index lacks was meant to be."""

from collections.abc import Collection

from rapidfuzz import process
from rapidfuzz.distance import OSA

_SHORTEST_CORRECTED = 4
_SHORTEST_WITH_TWO_SLIPS = 8
# Real things that are a slip or two from something else. If the catalog lacks one, it must say so.
_NEVER_CORRECTED = frozenset(
    """adam adamw allgather allreduce alltoall reducescatter
    celu concat convnext dropout gather lora mask prelu reglu resnext rwkv scatter slowest softmin
    topk yolo dpo ppo""".split()  # noqa: SIM905
)


def singular(word: str, known: Collection[str]) -> str | None:
    stems = (word.removesuffix(ending) for ending in ("s", "es", "ing"))
    return next((stem for stem in stems if len(stem) > 2 and stem in known), None)


def correct(word: str, known: set[str]) -> list[str]:
    """Known words, or none: `maxpool` is two run together, and `sofmax` one mistyped."""
    if word in _NEVER_CORRECTED:
        return []
    similar = _closest(word, known, slips=1)
    parts = _split(word, known)
    # A short piece is more often a slip of the finger than a word.
    if parts and not (similar and min(map(len, parts)) < 3):
        return parts
    if not similar and len(word) >= _SHORTEST_WITH_TWO_SLIPS:
        similar = _closest(word, known, slips=2)
    return [similar] if similar else []


def _closest(word: str, known: set[str], slips: int) -> str | None:
    if len(word) < _SHORTEST_CORRECTED:
        return None
    # Words that begin otherwise are nearly always other words, unless the first two letters were swapped.
    alike = sorted(each for each in known if len(each) > 2 and (each[0] == word[0] or each[:2] == word[1::-1]))
    if len(word) == _SHORTEST_CORRECTED:
        # One other letter makes another word of so short a one.
        alike = [each for each in alike if len(each) != len(word) or sorted(each) == sorted(word)]
    found = process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=slips)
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
