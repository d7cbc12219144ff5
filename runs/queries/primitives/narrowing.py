"""The shapes of a selection that have some sizes. Its tree says which they are, without a query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db.models import Q
from django.db.models.functions import Substr
from django.db.models.lookups import Exact

from runs.models import Tally
from runs.models.fastest_known import SIZE_WIDTH, FastestKnownQuerySet, padded_size, sort_key_of
from runs.queries.fastest_known import Selection
from runs.search.finding.tallied_leaders import tallies_in, tallies_of
from runs.search.index.shape_tree import EMPTY, ShapeTree, Sizes
from runs.search.index.shapes import shapes_of
from runs.vocabulary.primitives import PRIMITIVES, Primitive, PrimitiveCase

# Naming a shape in a query costs as much as passing over this many others.
_COST_OF_A_NAME = 25
_MOST_NAMED = 900


@dataclass(frozen=True)
class Shapes:
    selection: Selection
    axes: Mapping[str, int]
    tree: ShapeTree

    @classmethod
    def of(cls, selection: Selection, axes: Mapping[str, int] | None = None) -> Self:
        primitive, choices = selection.primitive, selection.key[1:]
        tree = shapes_of(primitive).get(choices, EMPTY)
        if not axes:
            return cls(selection, {}, tree)
        return cls(selection, axes, tree.with_sizes([axes.get(name) for name in PRIMITIVES[primitive].axes]))

    def __len__(self) -> int:
        return len(self.tree)

    @property
    def primitive(self) -> Primitive:
        return PRIMITIVES[self.selection.primitive]

    @cached_property
    def counted(self) -> Selection:
        """The selection, counting only these shapes."""
        if not self.axes:
            return self.selection
        contested = self.tree.with_marks(lambda mark: mark.is_contested)
        return replace(self.selection, shapes=len(self), contested=len(contested))

    def rows(self) -> FastestKnownQuerySet:
        is_one_range = self.axes.keys() == set(self.primitive.axes[: len(self.axes)])
        if not is_one_range and len(self) <= min(self.selection.shapes / _COST_OF_A_NAME, _MOST_NAMED):
            return self.selection.rows().filter(sort_key__in=[sort_key_of(sizes) for sizes, _ in self.tree])
        return self.selection.rows().filter(with_axes(self.primitive, self.axes))

    def tallies(self) -> list[Tally]:
        return tallies_in(self.selection) if len(self) == self.selection.shapes else tallies_of(self.rows())

    def cases_by_id(self, shapes: Iterable[Sizes]) -> dict[int, PrimitiveCase]:
        """By the id of each one's fastest known."""
        return {self.selection.id_of(sizes): self.selection.case(sizes) for sizes in shapes}


def with_axes(primitive: Primitive, axes: Mapping[str, int]) -> Q:
    """The condition on FastestKnown. The first axes of the primitive, if they are given, bound a scan of its index."""
    conditions: list[Exact[str]] = []
    prefix = ""
    for place, name in enumerate(primitive.axes):
        start = place * SIZE_WIDTH
        if name in axes and len(prefix) == start:
            prefix += padded_size(axes[name])
        elif name in axes:
            conditions.append(Exact(Substr("sort_key", 1 + start, SIZE_WIDTH), padded_size(axes[name])))
    last = prefix.ljust(len(primitive.axes) * SIZE_WIDTH, "9")
    return Q(*conditions, sort_key__range=(prefix, last)) if prefix else Q(*conditions)
