"""What answers a given case on one GPU: its fastest known, or else the nearest case's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf, log
from typing import Literal

from kernelindex.lib.batches import batched
from runs.catalog_facts import reading_facts
from runs.models import FastestKnown
from runs.models.fastest_known import fastest_known_id
from runs.queries.fastest_known import with_runs_by_id
from runs.search.index.shape_tree import ShapeTree, Sizes
from runs.search.index.shapes import shapes_of
from runs.vocabulary.primitives import PrimitiveCase, variant_codes, variant_label

# Distances are in natural logarithms of a size, so 0.69 is one axis twice as large.
_OTHER_VARIANT = 1.0
_OTHER_DTYPE = 3.0
_SAME_WIDTH_DTYPE = 0.5
_HALF_PRECISION = {"fp16", "bf16"}
_FARTHEST = 7.0


@dataclass(frozen=True)
class Match:
    asked: PrimitiveCase
    # With its runs.
    found: FastestKnown | None

    @property
    def kind(self) -> Literal["exact", "nearest", "none"]:
        if self.found is None:
            return "none"
        return "exact" if self.found.case_key == self.asked.key else "nearest"

    @property
    def differences(self) -> list[str]:
        """Such as "k = 12288, not 14336"."""
        if self.found is None:
            return []
        asked, found = self.asked, self.found.case
        words = [
            f"{name} = {found.axes[name]}, not {asked.axes[name]}"
            for name in asked.definition.axes
            if found.axes[name] != asked.axes[name]
        ]
        if found.dtype != asked.dtype:
            words.append(f"{found.dtype or 'an unknown dtype'}, not {asked.dtype}")
        extra, lacking = _variant_beyond(found, asked), _variant_beyond(asked, found)
        if lacking:
            words.append(f"{extra}, not {lacking}" if extra else f"lacks “{lacking}”")
        elif extra:
            words.append(extra)
        return words


def _variant_beyond(case: PrimitiveCase, other: PrimitiveCase) -> str:
    return variant_label("+".join(code for code in variant_codes(case.variant) if not other.has(code)))


@reading_facts()
def matches(cases: Sequence[PrimitiveCase], device_id: str) -> list[Match]:
    """For each case, its fastest known on this GPU, or else the nearest case's of the same pass."""
    nearest = [_nearest(case, device_id) for case in cases]
    ids = [fastest_known_id(near.key, device_id) if near else None for near in nearest]
    rows = {row.id: row for batch in batched(filter(None, ids)) for row in with_runs_by_id(batch)}
    return [Match(case, rows.get(row_id) if row_id else None) for case, row_id in zip(cases, ids, strict=True)]


def _nearest(asked: PrimitiveCase, device_id: str) -> PrimitiveCase | None:
    trees = shapes_of(asked.primitive)
    if (own := trees.get((device_id, asked.dtype, asked.pass_name, asked.variant))) and own.with_sizes(asked.sizes):
        return asked
    selections = sorted(
        (_distance_of_choices(asked, dtype, variant), dtype, variant)
        for device, dtype, pass_name, variant in trees
        if (device, pass_name) == (device_id, asked.pass_name)
    )
    nearest, least = None, _FARTHEST
    for of_choices, dtype, variant in selections:
        if of_choices > least:
            break
        for of_sizes, sizes in _nearest_shapes(asked, trees[device_id, dtype, asked.pass_name, variant]):
            if of_choices + of_sizes < least:
                axes = dict(zip(asked.definition.axes, sizes, strict=True))
                nearest, least = replace(asked, axes=axes, dtype=dtype, variant=variant), of_choices + of_sizes
    return nearest


def _distance_of_choices(asked: PrimitiveCase, dtype: str, variant: str) -> float:
    distance = 0 if variant == asked.variant else _OTHER_VARIANT
    if dtype != asked.dtype:
        distance += _SAME_WIDTH_DTYPE if {dtype, asked.dtype} == _HALF_PRECISION else _OTHER_DTYPE
    return distance


def _nearest_shapes(asked: PrimitiveCase, shapes: ShapeTree) -> Iterator[tuple[float, Sizes]]:
    """Each with its distance. Attention without a window reaches over its whole context, so it is tried apart."""
    axes = asked.definition.axes
    wanted = {name: log(size or asked.axes["context"]) for name, size in asked.axes.items()}

    def with_a_window(axis: int, size: int) -> float:
        return abs(log(size) - wanted[axes[axis]]) if size else inf

    def without_one(axis: int, size: int) -> float:
        if axes[axis] == "window":
            return inf if size else 0
        return with_a_window(axis, size) + (abs(log(size) - wanted["window"]) if axes[axis] == "context" else 0)

    for cost_of in (with_a_window, without_one) if "window" in axes else (with_a_window,):
        for sizes, _ in shapes.cheapest(cost_of):
            yield sum(cost_of(axis, size) for axis, size in enumerate(sizes)), sizes
