"""How near the fastest known runs of some shapes come to the GPU's limit."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from runs.models import FastestKnown


@dataclass(frozen=True)
class Limit:
    """Among the shapes that one of the GPU's two limits binds."""

    bound: str
    shapes: int
    # Loaded `with_rooflines`.
    closest: FastestKnown
    # Of an even number of shapes, the lower of the middle two.
    median_share: float


def limits_of(rows: QuerySet[FastestKnown]) -> list[Limit]:
    """The compute-bound shapes first. It is empty where no floor is known."""
    limits = []
    for bound, count in rows.exclude(bound="").order_by("bound").values_list("bound").annotate(Count("id")):
        alike = rows.filter(bound=bound)
        # Data from the cache says nothing of the distance from the memory's limit.
        first = alike.order_by("fits_cache", "-floor_share", "id").values("id")[:1]
        closest = FastestKnown.objects.filter(id__in=first).with_rooflines().first()
        middle = (count - 1) // 2
        medians = alike.order_by("floor_share").values_list("floor_share", flat=True)[middle : middle + 1]
        if closest and medians:
            limits.append(Limit(bound, count, closest, medians[0] or 0))
    return limits
