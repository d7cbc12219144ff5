"""A query such as "gemm h100 vs b200" asks several questions."""

from runs.search.filters import Filter, Query
from runs.search.makers import ALSO_SOURCES

_MOST = 3
# No run has two of these.
_EXCLUSIVE_KINDS = (("gpu", "generation", "vendor"), ("model",), ("pass",), ("host",))


def questions_in(query: Query) -> list[Query]:
    query = _with_sources_as_makers(query)
    for kinds in (*_EXCLUSIVE_KINDS, *([("dtype",)] if query.sides else [])):
        options = query.of_kind(*kinds)
        # "rtx pro 6000 blackwell" is one GPU.
        if len(options) > 1 and (query.sides or len({each.kind for each in options}) == 1):
            return [query.changed(without=options, adding=[each]) for each in options[:_MOST]]
    sides = list(dict.fromkeys(tuple(side) for side in query.sides if side))
    if len(sides) < 2:
        return [query]
    words = query.of_kind("word")
    return [query.changed(without=[each for each in words if each.value not in side]) for side in sides[:_MOST]]


def _with_sources_as_makers(query: Query) -> Query:
    return as_makers(query) if query.sides and query.of_kind("by") else query


def as_makers(query: Query) -> Query:
    """Liger-Kernel and FlashInfer publish figures, and also make kernels."""
    sources = [each for each in query.of_kind("source") if each.value in ALSO_SOURCES]
    makers = [Filter.of("by", each.value, ALSO_SOURCES[each.value][0]) for each in sources]
    return query.changed(without=sources, adding=makers)
