"""Reading across sources: what has been measured of a primitive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Sum

from runs.catalog_facts import until_next_write
from runs.models import FastestKnown, Tally
from runs.models.fastest_known import FastestKnownQuerySet, fastest_known_id, selection_id, selection_url
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase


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

    def case(self, sizes: Sequence[int]) -> PrimitiveCase:
        axes = dict(zip(PRIMITIVES[self.primitive].axes, sizes, strict=True))
        return PrimitiveCase(self.primitive, axes, self.dtype, self.pass_name, self.variant)

    def id_of(self, sizes: Sequence[int]) -> int:
        """Of this shape's fastest known."""
        return fastest_known_id(self.case(sizes).key, self.device_id)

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
    grouped = Tally.objects.values_list("primitive", "device_id", "device__name", "dtype", "pass_name", "variant")
    found = [Selection(*row) for row in grouped.annotate(Sum("shapes"), Sum("contested"))]
    return sorted(found, key=_most_contested_first)


def _most_contested_first(each: Selection) -> tuple[Any, ...]:
    ties = (each.pass_name != "forward", each.primitive, each.device_id, each.dtype, each.pass_name, each.variant)
    return -each.contested, -each.shapes, *ties
