"""How near the fastest known runs of some shapes come to the GPU's limit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from kernelindex.lib.db.prepared import PreparedQuery
from runs.models import FastestKnown, Tally
from runs.models.tally import BILLION
from runs.queries.fastest_known import Selection
from runs.queries.primitives.groups import with_brief_best
from runs.queries.primitives.narrowing import Shapes

_WITH_EITHER_SHARE = PreparedQuery(
    lambda selection, *shares: with_brief_best(
        FastestKnown.objects.filter(selection=selection, floor_share__in=shares)
    ),
    int,
    float,
    float,
)
_NEARER = PreparedQuery(
    lambda primitive, device, dtype, pass_name, bound, share: Tally.objects.filter(
        primitive=primitive, device=device, dtype=dtype, pass_name=pass_name, bound=bound, best_share__gt=share
    ),
    *[str] * 5,
    float,
)


@dataclass(frozen=True)
class Limit:
    """Among the shapes that one of the GPU's two limits binds."""

    shapes: int
    mean_share: float
    # Loaded `with_brief_best`.
    closest: FastestKnown


def limits_of(shapes: Shapes, tallies: Sequence[Tally]) -> list[Limit]:
    """The compute-bound shapes first. It is empty where no floor is known."""
    by_bound = []
    for bound in ("compute", "memory"):
        if alike := [each for each in tallies if each.bound == bound]:
            # Data from the cache says little of the distance from the memory's limit.
            by_bound.append([each for each in alike if not each.fits_cache] or alike)
    closest = _closest(shapes, [max(counted, key=lambda each: each.best_share) for counted in by_bound])
    return [
        Limit(sum(each.shapes for each in counted), mean_share_of(counted), row)
        for counted, row in zip(by_bound, closest, strict=True)
        if row
    ]


def mean_share_of(tallies: Sequence[Tally]) -> float:
    return sum(each.sum_of_shares for each in tallies) / BILLION / sum(each.shapes for each in tallies)


def closest_of_other_variants(
    row: FastestKnown, selections: Iterable[Selection], axes: Mapping[str, int]
) -> FastestKnown | None:
    """On its GPU, with its dtype, pass and bound, if one comes nearer to the limit than it does."""
    others = [each for each in selections if _is_another_variant(each, row)]
    if not others:
        return None
    nearest, share = None, row.floor_share or 0.0
    tallies = _NEARER(row.primitive, row.device_id, row.dtype, row.pass_name, row.bound, share)
    for each in others:
        best = max((own.best_share for own in tallies if own.variant == each.variant and not own.fits_cache), default=0)
        # Some of a selection's shapes come no nearer than all of them do.
        if best > share and (shapes := Shapes.of(each, axes)):
            best = _best_share_above(share, shapes, row.bound) if axes else best
            if best > share:
                nearest, share = shapes, best
    return _closest(nearest, [Tally(best_share=share, bound=row.bound, fits_cache=False)])[0] if nearest else None


def _best_share_above(share: float, shapes: Shapes, bound: str) -> float:
    """Zero if there is none. The index of shares leads to it, where adding up tallies would read every shape."""
    nearer = shapes.rows().filter(bound=bound, fits_cache=False, floor_share__gt=share)
    return nearer.order_by("-floor_share").values_list("floor_share", flat=True).first() or 0


def _is_another_variant(each: Selection, row: FastestKnown) -> bool:
    is_alike = (each.device_id, each.dtype, each.pass_name) == (row.device_id, row.dtype, row.pass_name)
    return is_alike and each.variant != row.variant


def _closest(shapes: Shapes, tallies: Sequence[Tally]) -> list[FastestKnown | None]:
    """For each of up to two tallies, the largest shape that has its best share. None if an import has changed it."""
    if not tallies:
        return []
    rows = _WITH_EITHER_SHARE(shapes.selection.id, tallies[0].best_share, tallies[-1].best_share)
    largest = {
        (row.floor_share, row.bound, row.fits_cache): row
        for row in sorted(rows, key=lambda row: row.sort_key)
        if shapes.axes.items() <= row.case.axes.items()
    }
    return [largest.get((each.best_share, each.bound, each.fits_cache)) for each in tallies]
