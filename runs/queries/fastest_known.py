"""Reading across sources: what has been measured of a primitive, and what answers a given case."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log
from operator import sub
from typing import Any, Literal, NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from runs.catalog_facts import until_next_write
from runs.models import FastestKnown, Tally
from runs.models.fastest_known import FastestKnownQuerySet, fastest_known_id, selection_id, selection_url
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase, variant_label

# Distances are in natural logarithms of a size, so 0.69 is one axis twice as large.
_OTHER_VARIANT = 1.0
_OTHER_DTYPE = 3.0
_SAME_WIDTH_DTYPE = 0.5
_HALF_PRECISION = {"fp16", "bf16"}
_FARTHEST = 7.0


@dataclass(frozen=True)
class Selection:
    """The shapes that one table of a primitive shows."""

    primitive: str
    device_id: str
    device_name: str
    dtype: str
    pass_name: str
    variant: str
    shapes: int
    # Those that at least two makers have a run of.
    contested: int

    @property
    def has_usual_pass(self) -> bool:
        return self.pass_name == PRIMITIVES[self.primitive].usual_pass

    def url(self, axes: Mapping[str, int] | None = None, **others: str) -> str:
        more: dict[str, int | str] = {**(axes or {}), **others}
        return selection_url(self.primitive, self.device_id, self.dtype, self.pass_name, self.variant, **more)

    def rows(self) -> FastestKnownQuerySet:
        return FastestKnown.objects.filter(selection=self.id)

    @property
    def key(self) -> tuple[str, str, str, str, str]:
        return self.primitive, self.device_id, self.dtype, self.pass_name, self.variant

    @property
    def id(self) -> int:
        return selection_id(*self.key)


def selections(primitive: str | None = None) -> list[Selection]:
    """The most contested first."""
    return [each for each in _all_selections() if primitive in (None, each.primitive)]


@until_next_write
def _all_selections() -> list[Selection]:
    return _counted(Tally.objects.all(), shapes=Sum("shapes"), contested=Sum("contested"))


def selections_of(rows: QuerySet[FastestKnown]) -> list[Selection]:
    return _counted(rows, shapes=Count("*"), contested=Count("runner_up"))


def _counted(rows: QuerySet[Any], shapes: Any, contested: Any) -> list[Selection]:
    grouped = rows.values_list("primitive", "device_id", "device__name", "dtype", "pass_name", "variant")
    found = [Selection(*row) for row in grouped.annotate(all_shapes=shapes, all_contested=contested)]
    return sorted(found, key=_most_contested_first)


def _most_contested_first(each: Selection) -> tuple[Any, ...]:
    ties = (each.pass_name != "forward", each.primitive, each.device_id, each.dtype, each.pass_name, each.variant)
    return -each.contested, -each.shapes, *ties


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
    return variant_label("+".join(code for code in case.variant.split("+") if not other.has(code)))


def matches(cases: Sequence[PrimitiveCase], device_id: str) -> list[Match]:
    """For each case, its fastest known on this GPU, or else the nearest case's of the same pass. Three queries."""
    exact_ids = {case.key: fastest_known_id(case.key, device_id) for case in cases}
    rows = FastestKnown.objects.with_runs().in_bulk(exact_ids.values())
    missing = [case for case in cases if exact_ids[case.key] not in rows]
    nearest_ids = {key: fastest_known_id(near, device_id) for key, near in _nearest_keys(missing, device_id).items()}
    rows |= FastestKnown.objects.with_runs().in_bulk(nearest_ids.values())
    return [Match(case, rows.get(nearest_ids.get(case.key, exact_ids[case.key]))) for case in cases]


def _nearest_keys(cases: Sequence[PrimitiveCase], device_id: str) -> dict[str, str]:
    if not cases:
        return {}
    wanted = {(case.primitive, case.pass_name) for case in cases}
    alike = Q(*(Q(primitive=slug, pass_name=name) for slug, name in sorted(wanted)), _connector=Q.OR)
    measured: dict[tuple[str, str], list[_Point]] = defaultdict(list)
    for key in FastestKnown.objects.filter(alike, device=device_id).values_list("case_key", flat=True):
        point = _point_of(key)
        measured[point.primitive, point.pass_name].append(point)
    nearest = {}
    for case in cases:
        asked = _point_of(case.key)
        distances = [(_distance(asked, other), other.key) for other in measured[case.primitive, case.pass_name]]
        if distances and (closest := min(distances))[0] <= _FARTHEST:
            nearest[case.key] = closest[1]
    return nearest


class _Point(NamedTuple):
    key: str
    primitive: str
    pass_name: str
    dtype: str
    variant: str
    logarithms: tuple[float, ...]


@lru_cache(maxsize=8192)
def _point_of(key: str) -> _Point:
    case = PrimitiveCase.from_key(key)
    # Only a window can be 0, and attention without one reaches over the whole context.
    logarithms = tuple(log(size or case.axes["context"]) for size in case.sizes)
    return _Point(key, case.primitive, case.pass_name, case.dtype, case.variant, logarithms)


def _distance(one: _Point, other: _Point) -> float:
    distance: float = sum(map(abs, map(sub, one.logarithms, other.logarithms)))
    if one.variant != other.variant:
        distance += _OTHER_VARIANT
    if one.dtype != other.dtype:
        distance += _SAME_WIDTH_DTYPE if {one.dtype, other.dtype} == _HALF_PRECISION else _OTHER_DTYPE
    return distance
