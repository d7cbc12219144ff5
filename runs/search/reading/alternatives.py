"""A query such as "gemm h100 vs b200" asks several questions, and a word such as "fp4" can be read in several ways."""

from runs.search.filters import DTYPE_FAMILIES, GPU_KINDS, Filter, Query
from runs.search.index.makers import ALSO_SOURCES

_MOST = 3
# No run has two of these.
_EXCLUSIVE_KINDS = (GPU_KINDS, ("model",), ("pass",), ("host",))


def questions_in(query: Query) -> list[Query]:
    query = _with_sources_as_makers(query)
    if len(problems := [each for each in query.of_kind("ref") if "/" in each.value]) > 1:
        return [query.changed(without=problems, adding=[each]) for each in problems[:_MOST]]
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


def readings_of(query: Query) -> list[Query]:
    """The likeliest first. The first that has an exact answer counts."""
    readings = [query]
    # FlashInfer-Bench is a source of others' kernels. Beside an operation, the name more often means the library.
    if any(each.text.lower() == "flashinfer" for each in query.of_kind("source")):
        readings.insert(0 if query.of_kind("word") else 1, _as_makers(query))
    for wide in [each for each in query.of_kind("dtype") if each.text in DTYPE_FAMILIES][:1]:
        others = [Filter(f"dtype:{name}", name, wide.text) for name in DTYPE_FAMILIES[wide.text][1:]]
        readings += [readings[0].changed(without=[wide], adding=[other]) for other in others]
    return readings


def _with_sources_as_makers(query: Query) -> Query:
    return _as_makers(query) if query.sides and query.of_kind("by") else query


def _as_makers(query: Query) -> Query:
    """Liger-Kernel and FlashInfer publish figures, and also make kernels."""
    sources = [each for each in query.of_kind("source") if each.value in ALSO_SOURCES]
    makers = [Filter.of("by", each.value, ALSO_SOURCES[each.value][0]) for each in sources]
    return query.changed(without=sources, adding=makers)
