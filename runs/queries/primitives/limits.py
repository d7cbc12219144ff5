"""How near the fastest known runs of some shapes come to the GPU's limit."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from runs.models import FastestKnown, Tally
from runs.models.fastest_known import FastestKnownQuerySet
from runs.models.tally import BILLION


@dataclass(frozen=True)
class Limit:
    """Among the shapes that one of the GPU's two limits binds."""

    shapes: int
    mean_share: float
    # Loaded `with_rooflines`.
    closest: FastestKnown


def limits_of(tallies: Sequence[Tally], rows: FastestKnownQuerySet) -> list[Limit]:
    """The compute-bound shapes first. It is empty where no floor is known."""
    kinds = []
    for bound in ("compute", "memory"):
        alike = [each for each in tallies if each.bound == bound]
        # Data from the cache says little of the distance from the memory's limit.
        if counted := [each for each in alike if not each.fits_cache] or alike:
            kinds.append((max(counted, key=lambda each: each.best_share), counted))
    with_best_share = rows.filter(floor_share__in=[best.best_share for best, _ in kinds]).order_by("sort_key")
    closest = {(row.bound, row.fits_cache, row.floor_share): row for row in with_best_share.with_rooflines()}
    limits = []
    for best, counted in kinds:
        if row := closest.get((best.bound, best.fits_cache, best.best_share)):
            limits.append(Limit(sum(each.shapes for each in counted), mean_share_of(counted), row))
    return limits


def mean_share_of(tallies: Sequence[Tally]) -> float:
    return sum(each.sum_of_shares for each in tallies) / BILLION / sum(each.shapes for each in tallies)


def closest_of_other_variants(row: FastestKnown, axes: Q) -> FastestKnown | None:
    """On its GPU, with its dtype, pass and bound, if one comes nearer to the limit than it does."""
    alike = FastestKnown.objects.filter(
        axes, primitive=row.primitive, device=row.device_id, dtype=row.dtype, pass_name=row.pass_name
    )
    nearer = alike.filter(bound=row.bound, fits_cache=False, floor_share__gt=row.floor_share)
    return nearer.exclude(variant=row.variant).with_runs().order_by("-floor_share", "id").first()
