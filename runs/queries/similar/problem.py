"""The problem that was described, read with the search's own words."""

from dataclasses import dataclass
from functools import cached_property

from runs.queries.similar.families import families_meant, kin_of
from runs.search.filters import GPU_KINDS, SIZE_KINDS, Filter, Query
from runs.search.index import makers, retrieval
from runs.search.index.terms import operation_counts
from runs.search.reading.plans import passes_implied
from runs.search.reading.primitive_axes import in_axes_of
from runs.search.reading.primitive_names import naming_words, primitives_named
from runs.search.reading.understanding import understand
from runs.search.words import words_of
from runs.vocabulary.primitives import PRIMITIVES, Primitive

LANGUAGES = {
    "cuda": "CUDA",
    **{key: makers.KNOWN[key][0] for key in ("triton", "cutlass", "cutedsl", "cutile", "tilelang")},
}
# Titles have these, and they say nothing of what is computed.
VAGUE_WORDS = frozenset(
    """fused custom simple standard large small input inputs tensor dimension dim layer block last amd mixed
    multiply""".split()  # noqa: SIM905
)
_IN_TITLES = {"grouped": "group", "chunked": "chunk"}
_MOST_PRIMITIVES = 2


@dataclass(frozen=True)
class Problem:
    query: Query
    # For each term, the operations that have it.
    counts: dict[str, int]
    primitives: list[Primitive]
    # Ways to say what is computed, in words that say something: with a primitive's own name, and as typed.
    wordings: list[frozenset[str]]
    families: set[str]
    # Those of the primitives' variants that the words name.
    variants: list[Filter]
    # A key of LANGUAGES, or empty.
    language: str
    ignored: list[Filter]

    @cached_property
    def kin(self) -> set[str]:
        return kin_of(self.families)

    @property
    def makers(self) -> list[Filter]:
        return [each for each in self.query.of_kind("by") if each.value not in LANGUAGES]

    @cached_property
    def conditions(self) -> Query:
        """What a comparison group may differ in."""
        kinds = (*GPU_KINDS, *SIZE_KINDS, "dtype", "pass", "source", "trust")
        return Query(self.query.of_kind(*kinds)).changed(adding=passes_implied(self.query))

    def conditions_for(self, primitive: Primitive) -> Query:
        variants = self.variants if primitive in self.primitives else []
        return in_axes_of(primitive, self.conditions.changed(adding=variants))


def read_problem(text: str, preferences: list[Filter], language: str) -> Problem:
    query, counts = understand(text)
    query = query.changed(adding=preferences)
    referred = [each for each in query.of_kind("ref") if counts.get(each.term) == 1][:1]
    # `level1/40` stands for the words of that problem's title.
    for operation in retrieval.operations_listed([referred[0].term], counts, 1) if referred else ():
        query = query.changed(without=referred, adding=[Filter.of("word", word) for word in words_of(operation.title)])
    # Whoever writes "a CUDA kernel" may mean any kernel for a GPU, so only `language` asks for CUDA.
    language = language or next((key for key in query.values_of("by") if key in LANGUAGES), "")
    typed = {_IN_TITLES.get(word, word) for word in query.values_of("word") if len(word) > 1} - VAGUE_WORDS
    families = families_meant(typed) | set(query.values_of("family"))
    wordings, primitives, variants = [typed], [], []
    # "Linear attention" is not the attention that the primitives are.
    if "gated-deltanet" not in families and (naming := primitives_named(query)):
        primitives = [PRIMITIVES[slug] for slug in naming.primitives[:_MOST_PRIMITIVES]]
        name = set.intersection(*(set(words_of(each.slug)) for each in primitives))
        others = typed.intersection(each.value for each in naming.other_words)
        wordings.insert(0, (name | others) - VAGUE_WORDS)
        families = families_meant(name | others).union(*(each.families for each in primitives))
        variants = naming.variants
    counts |= operation_counts({f"word:{word}" for words in wordings for word in words})
    telling = {word for words in wordings for word in words if counts[f"word:{word}"] or families_meant([word])}
    understood = telling | naming_words() | VAGUE_WORDS | _IN_TITLES.keys()
    unknown = [each for each in query.of_kind("word") if each.value not in understood]
    return Problem(
        query=query,
        counts=counts,
        primitives=primitives,
        wordings=[frozenset(words & telling) for words in wordings],
        families=families,
        variants=variants,
        language=language,
        ignored=[*unknown, *query.of_kind("ref", "model", "host", "figure", "unsupported", "variant")],
    )
