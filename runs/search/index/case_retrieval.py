"""Reading the fastest known of a primitive's cases, as light rows."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from kernelindex.lib.db.prepared import fetch
from runs.manifests.environment import Hardware
from runs.models.fastest_known import SIZE_WIDTH, padded_size, selection_url
from runs.search.filters import Query
from runs.search.index import facets
from runs.search.index.retrieval import placeholders
from runs.vocabulary.primitives import Primitive, PrimitiveCase, selection_label

MOST_CASES = 3000


class Selection(NamedTuple):
    """The shapes of a primitive on one GPU, in one dtype, pass and variant."""

    primitive: str
    device: str
    dtype: str
    pass_name: str
    variant: str
    groups: int
    # The ranked runs behind each group's leader.
    rivals: int
    gpu: str
    vendor: str
    architecture: str

    @property
    def key(self) -> tuple[str, ...]:
        return self.device, self.dtype, self.pass_name, self.variant

    @property
    def terms(self) -> set[str]:
        on_gpu = _gpu_terms(self.gpu, self.vendor, self.architecture)
        return facets.selection_terms(self.dtype, self.pass_name, self.variant) | on_gpu

    @property
    def label(self) -> str:
        return selection_label(self.dtype, self.pass_name, self.variant)

    def get_absolute_url(self) -> str:
        return selection_url(self.primitive, self.device, self.dtype, self.pass_name, self.variant)


class MeasuredCase(NamedTuple):
    id: int
    case: PrimitiveCase
    selection: Selection
    best_id: UUID | str
    maker: str
    margin: float | None
    floor_share: float | None
    # Terms that one of its groups is known to have.
    group_terms: tuple[str, ...]


@lru_cache(256)
def _gpu_terms(name: str, vendor: str, architecture: str) -> frozenset[str]:
    hardware = Hardware.model_construct(product=name, vendor=vendor, architecture=architecture)
    return frozenset(facets.hardware_terms(hardware))


def selections_of(primitive: Primitive) -> list[Selection]:
    """From the index, which has a term for each."""
    terms = fetch('SELECT text, runs, "groups" FROM runs_term WHERE kind = %s', [facets.selection_kind(primitive.slug)])
    if not terms:
        return []
    devices = {slug: facts for slug, *facts in fetch("SELECT slug, name, vendor, architecture FROM runs_device")}
    found = []
    for text, runs, groups in terms:
        device, pass_name, dtype, variant = text.partition(":")[2].split("/")
        found.append(
            Selection(primitive.slug, device, dtype, pass_name, variant, groups, runs - groups, *devices[device])
        )
    return found


def cases_in(selections: Sequence[Selection], sized_as: Query, group_terms: Collection[str] = ()) -> list[MeasuredCase]:
    """Those with the query's axes and sizes, of which one group has all of `group_terms`."""
    if not selections:
        return []
    conditions, parameters = _within(selections)
    primitive = PrimitiveCase(selections[0].primitive, {}, "").definition
    parts = {
        facets.axis_name(name): f"substr(f.sort_key, {1 + place * SIZE_WIDTH}, {SIZE_WIDTH})"
        for place, name in enumerate(primitive.axes)
    }
    for name, size in sized_as.axes.items():
        if name in parts:
            conditions.append(f"{parts[name]} = %s")
            parameters.append(padded_size(size))
    for value in sized_as.values_of("size"):
        conditions.append(f"%s IN ({', '.join(parts.values())})")
        parameters.append(padded_size(int(value)))
    if group_terms:
        has_all = " AND ".join("g.terms LIKE %s" for _ in group_terms)
        conditions.append(
            f"EXISTS (SELECT 1 FROM runs_comparisongroup g WHERE g.fastest_known_id = f.id AND {has_all})"
        )
        parameters += [f"% {term} %" for term in group_terms]
    sql = f"""SELECT f.id, f.case_key, f.device_id, f.best_id, f.maker, f.latency_ns, f.runner_up_ns, f.floor_share
        FROM runs_fastestknown f WHERE {" AND ".join(conditions)} LIMIT {MOST_CASES}"""
    by_key = {selection.key: selection for selection in selections}
    found = []
    for id, key, device, best_id, maker, latency_ns, runner_up_ns, floor_share in fetch(sql, parameters):
        case = _case_from_key(key)
        if selection := by_key.get((device, case.dtype, case.pass_name, case.variant)):
            margin = runner_up_ns / latency_ns if runner_up_ns else None
            found.append(MeasuredCase(id, case, selection, best_id, maker, margin, floor_share, tuple(group_terms)))
    return found


_case_from_key = lru_cache(8192)(PrimitiveCase.from_key)


def _within(selections: Sequence[Selection]) -> tuple[list[str], list[str]]:
    """Conditions that the index serves. They let through other combinations of these choices too."""
    conditions, parameters = ["f.primitive = %s"], [selections[0].primitive]
    for column, chosen in zip(
        ("device_id", "dtype", "pass_name", "variant"),
        zip(*(each.key for each in selections), strict=True),
        strict=True,
    ):
        values = sorted(set(chosen))
        conditions.append(f"f.{column} IN ({placeholders(values)})")
        parameters += values
    return conditions, parameters
