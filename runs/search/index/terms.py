"""The index's terms, each with the number of operations that have it."""

from collections.abc import Collection

from kernelindex.lib.db.prepared import fetch
from runs.catalog_facts import until_next_write
from runs.search.index.sql import among

# A catalog gains terms of these kinds with every operation, shape or maker, so they are looked up as needed.
_NUMEROUS_KINDS = ("ref", "shape", "by", "config")
_OTHER_KINDS = (
    *("word", "family", "primitive", "gpu", "generation", "vendor", "dtype", "pass", "axis", "size"),
    *("source", "trust", "host", "figure", "model"),
)


def operation_counts(terms: Collection[str]) -> dict[str, int]:
    kept = _kept_counts()
    counts = {term: kept.get(term, 0) for term in terms}
    if numerous := [term for term in terms if term.partition(":")[0] in _NUMEROUS_KINDS]:
        counts.update(_counts_where(*among("text", numerous)))
    return counts


@until_next_write
def names_of_gpus_and_sources() -> frozenset[str]:
    return frozenset(term for term in _kept_counts() if term.startswith(("gpu:", "source:")))


@until_next_write
def words_in_titles() -> frozenset[str]:
    return frozenset(term.removeprefix("word:") for term in _kept_counts() if term.startswith("word:"))


@until_next_write
def _kept_counts() -> dict[str, int]:
    return _counts_where(*among("kind", _OTHER_KINDS))


def _counts_where(condition: str, parameters: list[str]) -> dict[str, int]:
    return dict(fetch(f"SELECT text, operations FROM runs_term WHERE {condition}", parameters))
