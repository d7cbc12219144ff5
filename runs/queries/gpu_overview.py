"""One GPU at a glance: who leads each primitive on it, and how near the fastest known runs come to the floor."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum, Window
from django.db.models.functions import RowNumber

from runs.models import FastestKnown
from runs.queries.fastest_known import Selection
from runs.vocabulary.primitives import PRIMITIVES

SAMPLE_SIZE = 40
_SELECTION = ("primitive", "dtype", "pass_name", "variant")
_selection_of = attrgetter(*_SELECTION)
# The floor is no limit for data that fits in cache.
_IS_LIMITED = Q(fits_cache=False, floor_share__isnull=False)


@dataclass(frozen=True)
class Line:
    """One primitive in one dtype."""

    selection: Selection
    # The maker that beats another on the most shapes, by its run that is nearest to the floor.
    leader: FastestKnown
    wins: int
    # Both are of the shapes that do not fit in cache, and None without any.
    mean_share: float | None
    best: FastestKnown | None


def gpus_by_coverage(selections: Sequence[Selection]) -> dict[str, str]:
    """Names by slug, those with the most primitives first, and then those with the most shapes."""
    primitives = Counter(device for device, _ in {(each.device_id, each.primitive) for each in selections})
    shapes: Counter[str] = Counter()
    for each in selections:
        shapes[each.device_id] += each.shapes
    names = {each.device_id: each.device_name for each in selections}
    return {slug: names[slug] for slug in sorted(names, key=lambda slug: (-primitives[slug], -shapes[slug], slug))}


def usual_selections(selections: Sequence[Selection], device_id: str) -> list[Selection]:
    """One for each primitive and dtype: the forward pass with no variant, or else the most contested."""
    on_device = [each for each in selections if each.device_id == device_id]
    usual: dict[tuple[str, str], Selection] = {}
    for each in sorted(on_device, key=lambda each: (each.pass_name != "forward", each.variant != "")):
        usual.setdefault((each.primitive, each.dtype), each)
    return sorted(usual.values(), key=lambda each: (list(PRIMITIVES).index(each.primitive), -each.shapes, each.dtype))


def lines_of(selections: Sequence[Selection]) -> list[Line]:
    """Two queries, whose rows are as many as the makers of each selection."""
    rows = _rows_of(selections)
    totals = rows.values(*_SELECTION, "maker").annotate(
        wins=Count("runner_up"),
        shapes=Count("id"),
        limited=Count("id", filter=_IS_LIMITED),
        shares=Sum("floor_share", filter=_IS_LIMITED, default=0.0),
    )
    makers: dict[Any, list[Any]] = defaultdict(list)
    for total in sorted(totals, key=lambda total: (-total["wins"], -total["shapes"], total["maker"])):
        makers[tuple(total[name] for name in _SELECTION)].append(total)
    nearest_first = ["fits_cache", F("floor_share").desc(nulls_last=True), "id"]
    place = Window(RowNumber(), partition_by=[*_SELECTION, "maker"], order_by=nearest_first)
    showcases: dict[Any, dict[str, FastestKnown]] = defaultdict(dict)
    for row in _with_best(rows.annotate(place=place).filter(place=1).values("id")).order_by(*nearest_first):
        showcases[_selection_of(row)][row.maker] = row
    lines = []
    for selection in selections:
        totals_here, by_maker = makers[_selection_of(selection)], showcases[_selection_of(selection)]
        # An import may have changed the rows between two queries.
        if totals_here and (leader := by_maker.get(totals_here[0]["maker"])):
            limited = sum(total["limited"] for total in totals_here)
            mean = sum(total["shares"] for total in totals_here) / limited if limited else None
            best = next((row for row in by_maker.values() if row.floor_share and not row.fits_cache), None)
            lines.append(Line(selection, leader, totals_here[0]["wins"], mean, best))
    return lines


def samples_of(selections: Sequence[Selection]) -> dict[Selection, list[FastestKnown]]:
    """Of the shapes that the floor limits. An id is a hash, so the lowest ids are a fair sample that stays the same."""
    place = Window(RowNumber(), partition_by=_SELECTION, order_by="id")
    rows = _rows_of(selections).filter(_IS_LIMITED).annotate(place=place)
    sampled = defaultdict(list)
    for row in _with_best(rows.filter(place__lte=SAMPLE_SIZE).values("id")).order_by("id"):
        sampled[_selection_of(row)].append(row)
    return {selection: sampled[_selection_of(selection)] for selection in selections}


def _rows_of(selections: Sequence[Selection]) -> QuerySet[FastestKnown]:
    rows = FastestKnown.objects.none()
    for selection in selections:
        rows |= selection.rows()
    return rows


def _with_best(ids: QuerySet[FastestKnown, Any]) -> QuerySet[FastestKnown]:
    """With what the warnings of the best run need."""
    rows = FastestKnown.objects.filter(id__in=ids).select_related("best__operation")
    return rows.defer("best__spec", "best__metadata", "best__provenance_json")
