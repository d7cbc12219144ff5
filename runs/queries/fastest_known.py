"""Reading across sources: what has been measured of a primitive."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Sum

from kernelindex.lib.db.prepared import PreparedLookup
from runs.catalog_facts import until_next_write
from runs.models import FastestKnown, Tally
from runs.models.selection import BaseSelection

with_runs_by_id = PreparedLookup(lambda ids: FastestKnown.objects.with_runs().filter(id__in=ids), int)


@dataclass(frozen=True)
class Selection(BaseSelection):
    """The shapes that one table of a primitive shows."""

    shapes: int
    # Those that at least two makers have a run of.
    contested: int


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
