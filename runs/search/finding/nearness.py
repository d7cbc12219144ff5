"""How a comparison group differs from what was asked for."""

import math
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass

from runs.search.filters import GPU_KINDS, Filter
from runs.search.index.facets import LEVELS, SUITE_TERM

NOT_PUBLISHED = "not published"
# Another operation is further off than another GPU, and that further than twice the size.
_COSTS = {
    **dict.fromkeys(["word", "family", "ref", "primitive"], 6),
    **dict.fromkeys(["by", "figure", "model", "config"], 4.5),
    **dict.fromkeys(GPU_KINDS, 2.5),
    **{"pass": 2, "dtype": 1.5, "variant": 1.5, "source": 1, "trust": 1, "host": 1, "unsupported": 1},
}
_FIELDS = {
    **dict.fromkeys(["word", "ref", "primitive"], "name"),
    **dict.fromkeys(GPU_KINDS, "GPU"),
    **{"trust": "evidence", "by": "maker", "config": "model"},
}
# Where listing what a group has instead would not help.
_INSTEAD = {"by": "others", "figure": "time only", "model": "none in particular", "unsupported": "ignored"}
_ANOTHER_FORM_OF_THE_GPU = 1.5
_A_RELATED_GPU = 2.45
# By how a GPU's name begins, the term of those that are most like it.
_KIN = {
    "mi[0-9]": "vendor:amd",
    "a[0-9]|30[0-9]0": "generation:ampere",
    "l[0-9]|40[0-9]0": "generation:ada",
    "g?h[0-9]": "generation:hopper",
    "g?b[1-3]00|50[0-9]0": "generation:blackwell",
}
_MOST_FOR_A_SIZE = 2.4
_A_SUITE_FOR_A_SIZE = 3


@dataclass(frozen=True)
class Mismatch:
    field: str
    requested: str
    observed: str
    cost: float

    def __str__(self) -> str:
        if self.field in ("name", "unsupported"):
            return f"does not match “{self.requested}”"
        if self.observed == NOT_PUBLISHED:
            return f"{self.field}: not published ({self.requested} was asked for)"
        # An axis names itself.
        prefix = "" if self.field == "axis" and "=" in self.observed else f"{self.field}: "
        return f"{prefix}{self.observed}, not {self.requested}"


def cost_of(found: Iterable[Mismatch]) -> float:
    return sum(mismatch.cost for mismatch in found)


def mismatches(filters: Iterable[Filter], terms: Set[str], name: str) -> list[Mismatch]:
    """`name` is the title of the operation, or the name of the GPU, whose terms these are."""
    return [_mismatch(wanted, terms, name) for wanted in filters if wanted.term not in terms]


def _mismatch(wanted: Filter, terms: Set[str], name: str) -> Mismatch:
    kind = wanted.kind
    prefix = wanted.term.partition("=")[0] + "=" if kind == "axis" else f"{kind}:"
    values = sorted(term.removeprefix(prefix) for term in terms if term.startswith(prefix))
    if kind in _COSTS:
        cost, observed = _COSTS[kind], "/".join(values)
    elif SUITE_TERM in terms:
        cost, observed = _A_SUITE_FOR_A_SIZE, "one figure for a whole suite"
    else:
        cost, observed = _nearest_sizes(wanted.term.removeprefix(prefix), values)
    if _FIELDS.get(kind) in ("name", "GPU") and name:
        observed = name
    elif kind in _INSTEAD:
        observed = _INSTEAD[kind]
    elif kind == "trust" and values:
        observed = max(values, key=LEVELS.index).capitalize()
    elif kind == "axis" and values:
        observed = f"{wanted.label.partition(' ')[0]} = {observed}"
    if kind == "gpu" and wanted.value.partition("-")[0] in values:
        cost = _ANOTHER_FORM_OF_THE_GPU
    elif kind == "gpu" and any(re.match(start, wanted.value) and kin in terms for start, kin in _KIN.items()):
        cost = _A_RELATED_GPU
    return Mismatch(_FIELDS.get(kind, kind), wanted.label, observed or NOT_PUBLISHED, cost)


def _nearest_sizes(requested: str, measured: list[str]) -> tuple[float, str]:
    wanted = _logarithms(requested)
    options = []
    for text in measured:
        sizes = _logarithms(text)
        if len(sizes) == len(wanted):
            apart = sum(abs(one - other) for one, other in zip(sizes, wanted, strict=True))
        else:
            apart = 3 + abs(sum(sizes) - sum(wanted))
        # Bounded, so that a far size on the right GPU still comes before the right size on another.
        options.append((_MOST_FOR_A_SIZE * apart / (apart + 3), text.replace("x", "×")))
    return min(options, default=(_MOST_FOR_A_SIZE, ""))


def _logarithms(sizes: str) -> list[float]:
    return [math.log2(max(1, int(size))) for size in sizes.split("x")]
