"""A primitive's selections and their cases. Only the figures of a case take a query."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple
from uuid import UUID

from kernelindex.lib.db.prepared import fetch
from runs.catalog_facts import until_next_write
from runs.manifests.environment import Hardware
from runs.models.selection import BaseSelection
from runs.search.index import facets
from runs.search.index.shape_tree import Mark, ShapeTree, Sizes, Wanted
from runs.search.index.shapes import shapes_of
from runs.search.index.sql import among, as_uuid
from runs.vocabulary.gpus import DEFAULT_GPU
from runs.vocabulary.primitives import Primitive, selection_label, variant_codes


@dataclass(frozen=True, eq=False)
class IndexedSelection(BaseSelection):
    """With what the index holds of it."""

    groups: int
    # The ranked runs behind each group's leader.
    rivals: int
    terms: frozenset[str]
    shapes: ShapeTree

    @property
    def choices(self) -> tuple[str, str, str]:
        """What it shares with the same shapes on other GPUs."""
        return self.dtype, self.pass_name, self.variant

    @cached_property
    def label(self) -> str:
        return selection_label(*self.choices)

    @cached_property
    def address(self) -> str:
        return self.url()

    @cached_property
    def contested_shapes(self) -> ShapeTree:
        return self.shapes.with_marks(lambda mark: mark.is_contested)

    def cases(self, shapes: Iterable[tuple[Sizes, Mark]]) -> list["MeasuredCase"]:
        return [MeasuredCase(self.id_of(sizes), sizes, self, mark) for sizes, mark in shapes]


class MeasuredCase(NamedTuple):
    # Of its row in FastestKnown.
    id: int
    sizes: Sizes
    selection: IndexedSelection
    mark: Mark


class Figures(NamedTuple):
    """Of a case's fastest known run."""

    run_id: UUID
    maker: str
    margin: float | None
    floor_share: float | None


def usual_first(primitive: Primitive) -> list[IndexedSelection]:
    """Where a query leaves the choice: rivals, the usual pass, no variant, and then an H100 and bf16."""
    return _selections(primitive.slug)


@until_next_write
def _selections(slug: str) -> list[IndexedSelection]:
    sql = """SELECT t.text, t.runs, t."groups", d.name, d.vendor, d.architecture FROM runs_term t
        JOIN runs_device d ON t.text LIKE t.kind || ':' || d.slug || %s WHERE t.kind = %s"""
    trees, found = shapes_of(slug), []
    for text, runs, groups, gpu, vendor, architecture in fetch(sql, ["/%", facets.selection_kind(slug)]):
        device, pass_name, dtype, variant = text.partition(":")[2].split("/")
        if shapes := trees.get((device, dtype, pass_name, variant)):
            terms = _gpu_terms(gpu, vendor, architecture) | facets.selection_terms(dtype, pass_name, variant)
            found.append(
                IndexedSelection(slug, device, gpu, dtype, pass_name, variant, groups, runs - groups, terms, shapes)
            )
    return sorted(found, key=_how_unusual)


def _how_unusual(each: IndexedSelection) -> tuple[object, ...]:
    weight = (4 if each.device_id == DEFAULT_GPU else 1) * (2 if each.dtype == "bf16" else 1)
    variants = len(variant_codes(each.variant))
    return not each.rivals, not each.has_usual_pass, variants, -weight * (each.rivals or each.groups), each.key


@lru_cache(256)
def _gpu_terms(name: str, vendor: str, architecture: str) -> frozenset[str]:
    hardware = Hardware.model_construct(product=name, vendor=vendor, architecture=architecture)
    return frozenset(facets.hardware_terms(hardware))


def sizes_wanted(primitive: Primitive, axes: Mapping[str, int]) -> Wanted:
    """`axes` may be named as the primitive or as the index names them."""
    return [axes.get(name, axes.get(facets.axis_name(name))) for name in primitive.axes]


def has_a_group_with(mark: Mark, terms: Collection[str]) -> bool:
    return any(all(f" {term} " in group for term in terms) for group in mark.groups)


def with_group_terms(shapes: ShapeTree, terms: Collection[str]) -> ShapeTree:
    return shapes.with_marks(lambda mark: has_a_group_with(mark, terms)) if terms else shapes


def figures_of(cases: Iterable[MeasuredCase]) -> dict[int, Figures]:
    """By id. A write may just have removed one."""
    if not (ids := [each.id for each in cases]):
        return {}
    is_asked_for, parameters = among("id", ids)
    sql = (
        f"SELECT id, best_id, maker, latency_ns, runner_up_ns, floor_share FROM runs_fastestknown WHERE {is_asked_for}"
    )
    return {
        id: Figures(as_uuid(best_id), maker, runner_up_ns / latency_ns if runner_up_ns else None, floor_share)
        for id, best_id, maker, latency_ns, runner_up_ns, floor_share in fetch(sql, parameters)
    }
