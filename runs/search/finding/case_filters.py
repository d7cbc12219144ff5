"""A query about a primitive, by what each filter holds for: a selection, a shape or a group."""

from functools import lru_cache

from runs.search.filters import GPU_KINDS, Filter, Query
from runs.search.finding.nearness import Mismatch, mismatches
from runs.search.index.case_retrieval import IndexedSelection, MeasuredCase, sizes_wanted, with_group_terms
from runs.search.index.facets import SHAPE_VARIANTS, axis_name, size_terms
from runs.search.index.shape_tree import EMPTY, ShapeTree, Wanted
from runs.vocabulary.primitives import AXIS_DEFAULTS, Primitive

# The examples of an answer about many shapes are the ones most like these.
_USUAL_SIZES = {
    **dict.fromkeys(["m", "n", "k", "tokens", "hidden", "context"], 4096),
    **{"batch": 64, "heads": 32, "kv_heads": 8, "head_dim": 128, **AXIS_DEFAULTS},
}


def usual_sizes_of(primitive: Primitive) -> Wanted:
    return sizes_wanted(primitive, _USUAL_SIZES)


class CaseFilters:
    """`query` is in the primitive's own axes."""

    def __init__(self, primitive: Primitive, query: Query) -> None:
        shape_variants = [each for each in query.of_kind("variant") if each.value in SHAPE_VARIANTS]
        self.of_shape = [*query.of_kind("axis", "size", "shape"), *shape_variants]
        self.of_selection = [
            each for each in query.of_kind(*GPU_KINDS, "dtype", "pass", "variant") if each not in shape_variants
        ]
        self.of_group = query.of_kind("source", "trust", "by", "host", "figure")
        self.gives_sizes = bool(query.of_kind("axis", "size"))
        self.sizes, self.usual_sizes = sizes_wanted(primitive, query.axes), usual_sizes_of(primitive)
        self._bare_sizes = [int(value) for value in query.values_of("size")]
        self._variants = {each.term for each in shape_variants}
        self._selection_terms = {each.term for each in self.of_selection}
        self._axis_terms = [
            f"axis:{axis_name(name)}={size}" for name, size in zip(primitive.axes, self.sizes, strict=True)
        ]
        # Not if it gives an axis that the primitive lacks, or two sizes for one.
        self._is_possible = all(each.term in self._axis_terms for each in query.of_kind("axis", "shape"))

    def allow(self, selection: IndexedSelection) -> bool:
        return self._selection_terms <= selection.terms

    def with_sizes(self, shapes: ShapeTree) -> ShapeTree:
        """As far as the primitive has the query's axes."""
        shapes = shapes.with_sizes(self.sizes)
        for size in self._bare_sizes:
            shapes = shapes.with_size_on_any_axis(size)
        return shapes

    def shapes_in(self, selection: IndexedSelection, group_terms: list[str]) -> ShapeTree:
        """Those that meet every filter of a shape, and of which one group has all these terms."""
        shapes = self.with_sizes(selection.shapes) if self._is_possible else EMPTY
        if self._variants:
            shapes = shapes.with_marks(lambda mark: self._variants.issubset(mark.variants))
        return with_group_terms(shapes, group_terms)

    def misfits_of_selection(self, selection: IndexedSelection) -> list[Mismatch]:
        terms = selection.terms
        return [_misfit(each, terms, selection.device_name) for each in self.of_selection if each.term not in terms]

    def misfits_of_shape(self, measured: MeasuredCase) -> list[Mismatch]:
        sizes = dict(zip(self._axis_terms, measured.sizes, strict=True))
        found = []
        for each in self.of_shape:
            if (size := sizes.get(each.term)) is not None:
                found += _misfits_of_axis(each, size)
            else:
                variants = {term for term in measured.selection.terms if term.startswith("variant:")}
                found += mismatches([each], size_terms(measured.selection.case(measured.sizes).axes) | variants, "")
        return found


@lru_cache(2048)
def _misfit(wanted: Filter, terms: frozenset[str], gpu: str) -> Mismatch:
    return mismatches([wanted], terms, gpu)[0]


@lru_cache(256)
def _misfits_of_axis(wanted: Filter, size: int) -> list[Mismatch]:
    """Near cases share most of their sizes."""
    return mismatches([wanted], {f"{wanted.term.partition('=')[0]}={size}"}, "")
