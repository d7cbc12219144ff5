"""The terms under which an operation is found by its name."""

from functools import lru_cache

from runs.search.words import findable_by, words_of

# An operation that only belongs to the family comes after those that bear the word in their title.
_FAMILY_ONLY = 5
# A convolution that has these in its title is still plainer than one that is followed by a ReLU.
_OF_ITS_INPUTS = frozenset({"standard", "square", "asymmetric", "input", "kernel"})


@lru_cache(1024)
def title_length(title: str) -> int:
    """The fewer words a title has, the more plainly it names what one of them asks for."""
    return sum(not word.isdigit() and word not in _OF_ITS_INPUTS for word in words_of(title))


@lru_cache(1024)
def title_terms(slug: str, title: str, family: str, reference: str) -> dict[str, int]:
    """Each term with its distance: operations are tried in that order."""
    length = title_length(title)
    return {
        **{f"word:{word}": length + _FAMILY_ONLY for word in findable_by(family)},
        **{f"word:{word}": length for word in findable_by(title)},
        **dict.fromkeys(
            [f"family:{family}", *(f"ref:{name}" for name in (slug, reference, reference.partition("/")[0]) if name)],
            length,
        ),
    }
