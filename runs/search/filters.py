"""A query, as the filters that it was read as."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from runs.search.index import facets

# The kinds that name what is computed, and those that give its size.
NAME_KINDS = ("word", "family", "ref", "primitive")
SIZE_KINDS = ("shape", "axis", "size")
GPU_KINDS = ("gpu", "generation", "vendor")
# Words for several dtypes, which are tried in this order.
DTYPE_FAMILIES = {
    **dict.fromkeys(["fp4", "w4a4"], ("nvfp4", "mxfp4")),
    **dict.fromkeys(["8bit", "w8a8"], ("fp8", "int8")),
    "4bit": ("nvfp4", "mxfp4", "int4"),
    "quantized": ("fp8", "nvfp4", "mxfp4", "int8", "int4"),
}


@dataclass(frozen=True)
class Filter:
    term: str
    label: str
    # What to type to get just this filter.
    text: str

    @cached_property
    def kind(self) -> str:
        return self.term.partition(":")[0]

    @property
    def value(self) -> str:
        return self.term.partition(":")[2]

    @classmethod
    def of(cls, kind: str, value: str, label: str = "") -> Self:
        return cls(f"{kind}:{value}", label or value, value if kind == "word" else f"{kind}:{value}")

    @classmethod
    def of_axis(cls, name: str, size: int) -> Self:
        return cls(f"axis:{facets.axis_name(name)}={size}", f"{name} = {size}", f"{name}={size}")


@dataclass
class Query:
    filters: list[Filter] = field(default_factory=list)
    # Words that filter nothing, such as "fastest".
    hints: list[str] = field(default_factory=list)
    # From each mistyped word to what it was read as.
    corrections: dict[str, str] = field(default_factory=dict)
    # The words on each side of "vs" or "or", if the query has one.
    sides: list[list[str]] = field(default_factory=list)
    # From `8xh100`.
    gpu_count: int = 1

    def of_kind(self, *kinds: str) -> list[Filter]:
        return [each for each in self.filters if each.kind in kinds]

    def values_of(self, kind: str) -> list[str]:
        return [each.value for each in self.of_kind(kind)]

    @property
    def terms(self) -> list[str]:
        return [each.term for each in self.filters]

    @property
    def axes(self) -> dict[str, int]:
        """By the names that the index uses."""
        return {name: int(size) for name, _, size in (value.partition("=") for value in self.values_of("axis"))}

    @property
    def trusted_levels(self) -> list[str]:
        """The evidence levels that satisfy the strictest `trust:` filter; all of them if there is none."""
        asked = [facets.LEVELS.index(level) for level in self.values_of("trust") if level in facets.LEVELS]
        return facets.LEVELS[max(asked, default=0) :]

    @property
    def asks_for_evidence(self) -> bool:
        return self.trusted_levels != facets.LEVELS

    @property
    def asks_for_memory(self) -> bool:
        return facets.MEMORY_TERM in self.terms

    def corrections_in_words(self) -> list[str]:
        return [f"“{typed}” was read as “{meant}”." for typed, meant in self.corrections.items()]

    def changed(self, *, without: Iterable[Filter] = (), adding: Iterable[Filter] = ()) -> Self:
        removed = set(without)
        kept = [each for each in self.filters if each not in removed]
        filters = list({each.term: each for each in (*kept, *adding)}.values())
        return replace(self, filters=sorted(filters, key=lambda each: each.kind not in NAME_KINDS))

    def text_without(self, *removed: Filter) -> str:
        return " ".join([*(each.text for each in self.filters if each not in removed), *self.hints])
