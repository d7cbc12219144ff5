"""The sizes in a query, under a primitive's own names for its axes."""

from math import prod

from runs.search.filters import Filter, Query
from runs.search.index.facets import axis_name
from runs.search.reading.phrases import axis_meant
from runs.vocabulary.primitives import AXIS_DEFAULTS, Primitive

# What sources and people call each axis, as the index spells it.
_OTHER_NAMES = {
    "tokens": "m bt t rows",
    "hidden": "n d dim cols columns",
    "vocabulary": "vocab n classes",
    "intermediate": "i inter",
    "context": "seq l t n tokens",
    "heads": "hidden n_heads nheads num_qo_heads hq",
    "kv_heads": "kv num_key_value_heads hkv",
    "head_dim": "d dim hd",
    "experts": "e",
    "top_k": "k",
    "m": "tokens",
    "k": "hidden in_features",
    "n": "out_features",
}
_USUAL_HEAD_DIMS = (32, 64, 80, 96, 128, 192, 256)


def in_axes_of(primitive: Primitive, query: Query) -> Query:
    """A size that fits none of its axes stays as it was, and so will not be honoured."""
    axes: dict[str, int] = {}
    read = []
    for shape in query.of_kind("shape")[:1]:
        sides = [int(size) for size in shape.value.split("x")]
        # Beside a number of tokens, a GEMM's two sizes are those of its weights.
        is_of_weights = primitive.slug == "gemm" and len(sides) == 2 and query.axes.keys() & {"m", "tokens", "batch"}
        if axes := dict(zip("nk", sides, strict=True)) if is_of_weights else _by_position(primitive, sides):
            read.append(shape)
    rows = next((name for name in ("tokens", "m") if name in primitive.axes), None)
    factors = []
    for each in query.of_kind("axis"):
        typed, size = each.value.split("=")
        name = axis_meant(typed)
        if rows and name in ("batch", "seq", "context"):
            factors.append((each, int(size)))
        elif (own := _own_name(primitive, name)) and axes.setdefault(own, int(size)) == int(size):
            read.append(each)
    if rows and factors and rows not in axes:
        axes[rows] = prod(size for _, size in factors)
        read += [each for each, _ in factors]
    sizes = query.of_kind("size")
    if not axes and (bare := _of_bare_sizes(primitive, [int(each.value) for each in sizes])):
        axes, read = bare, [*read, *sizes]
    return query.changed(without=read, adding=axis_filters(primitive, axes))


def axis_filters(primitive: Primitive, axes: dict[str, int]) -> list[Filter]:
    return [Filter.of_axis(name, axes[name]) for name in primitive.axes if name in axes]


def axes_left_open(primitive: Primitive, query: Query) -> list[str]:
    return [name for name in primitive.axes if axis_name(name) not in {*query.axes, *AXIS_DEFAULTS}]


def _own_name(primitive: Primitive, name: str) -> str | None:
    own = [axis for axis in primitive.axes if axis_name(axis) == name]
    others = [axis for axis in primitive.axes if name in _OTHER_NAMES.get(axis, "").split()]
    return next(iter(own + others), None)


def _by_position(primitive: Primitive, sizes: list[int]) -> dict[str, int]:
    required = [name for name in primitive.axes if name not in AXIS_DEFAULTS]
    if len(required) <= len(sizes) <= len(primitive.axes):
        return dict(zip(primitive.axes, sizes, strict=False))
    if primitive.slug == "gemm" and len(sizes) == 2:
        # The first matrix. A square one is taken to be multiplied by another.
        return dict.fromkeys("mnk", sizes[0]) if sizes[0] == sizes[1] else {"m": sizes[0], "k": sizes[1]}
    if len(primitive.axes) == 2 and len(sizes) > 2:
        return dict(zip(primitive.axes, (prod(sizes[:-1]), sizes[-1]), strict=True))
    if "context" in primitive.axes and len(sizes) == 4 and sizes[3] in _USUAL_HEAD_DIMS:
        # A tensor of queries, which libraries lay out with either the heads or the context first.
        heads, context = sorted(sizes[1:3])
        named = {"batch": sizes[0], "context": context, "heads": heads, "head_dim": sizes[3]}
        return named if named.keys() <= set(primitive.axes) else {}
    return dict(zip(primitive.axes, sizes, strict=False)) if 1 < len(sizes) < len(required) else {}


def _of_bare_sizes(primitive: Primitive, sizes: list[int]) -> dict[str, int]:
    """ "gemm 4096" is the square product. Elsewhere one bare size may be any axis."""
    if primitive.slug == "gemm" and len(sizes) == 1:
        return dict.fromkeys("mnk", sizes[0])
    return {}
