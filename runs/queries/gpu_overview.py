"""One GPU at a glance: who leads each primitive on it, and how near the fastest known runs come to the floor."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from runs.display import warnings
from runs.models import FastestKnown, Tally
from runs.queries.fastest_known import Selection
from runs.queries.primitives.leaders import leaders_among, tallies_of
from runs.queries.primitives.limits import mean_share_of
from runs.vocabulary.primitives import PRIMITIVES

SAMPLE_SIZE = 40
_SELECTION = ("primitive", "dtype", "pass_name", "variant")
_SHOWN = (*_SELECTION, "case_key", "device", "maker", "latency_ns", "floor_share", "fits_cache")
_FOR_WARNINGS = ("best__operation__history_json", *(f"best__{name}" for name in warnings.COLUMNS))
_selection_of = attrgetter(*_SELECTION)
# The floor is no limit for data that fits in cache.
_IS_LIMITED = Q(fits_cache=False, floor_share__isnull=False)


@dataclass(frozen=True)
class Line:
    """One primitive in one dtype."""

    selection: Selection
    # The maker that beats another on the most shapes.
    leader: str
    wins: int
    # The codes of the warnings that any of its leading runs has.
    weak_claims: list[str]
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
    """One for each primitive and dtype: its usual pass with no variant, or else the most contested."""
    on_device = [each for each in selections if each.device_id == device_id]
    usual: dict[tuple[str, str], Selection] = {}
    for each in sorted(on_device, key=lambda each: (not each.has_usual_pass, each.variant != "")):
        usual.setdefault((each.primitive, each.dtype), each)
    return sorted(usual.values(), key=lambda each: (list(PRIMITIVES).index(each.primitive), -each.shapes, each.dtype))


def lines_of(selections: Sequence[Selection]) -> list[Line]:
    rows = _rows_of(selections)
    tallies = defaultdict(list)
    for tally in tallies_of(rows):
        tallies[_selection_of(tally)].append(tally)
    best = {_selection_of(row): row for row in _first_of_each(rows, 1, "-floor_share", "id")}
    # An import may have emptied a selection since it was listed.
    measured = [each for each in selections if _selection_of(each) in tallies]
    return [_line(each, tallies[_selection_of(each)], best.get(_selection_of(each))) for each in measured]


def samples_of(selections: Sequence[Selection]) -> dict[Selection, list[FastestKnown]]:
    """Of the shapes that the floor limits. An id is a hash, so the lowest ids are a fair sample that stays the same."""
    sampled = defaultdict(list)
    for row in _first_of_each(_rows_of(selections), SAMPLE_SIZE, "id"):
        sampled[_selection_of(row)].append(row)
    return {selection: sampled[_selection_of(selection)] for selection in selections}


def _line(selection: Selection, tallies: list[Tally], best: FastestKnown | None) -> Line:
    leader = leaders_among(tallies)[0]
    limited = [each for each in tallies if each.bound and not each.fits_cache]
    return Line(
        selection=selection,
        leader=leader.maker,
        wins=leader.contested,
        weak_claims=list(leader.warnings),
        mean_share=mean_share_of(limited) if limited else None,
        best=best,
    )


def _rows_of(selections: Sequence[Selection]) -> QuerySet[FastestKnown]:
    fitting = Q(id__in=[])
    for each in selections:
        fitting |= Q(device=each.device_id, **{name: getattr(each, name) for name in _SELECTION})
    return FastestKnown.objects.filter(fitting)


def _first_of_each(rows: QuerySet[FastestKnown], count: int, *order: str) -> QuerySet[FastestKnown]:
    """The first shapes of each selection that the floor limits, with what the best run's warnings need."""
    place = Window(RowNumber(), partition_by=[F(name) for name in _SELECTION], order_by=order)
    ids = rows.filter(_IS_LIMITED).annotate(place=place).filter(place__lte=count).values("id")
    found = FastestKnown.objects.filter(id__in=ids).select_related("best__operation").order_by("id")
    return found.only(*_SHOWN, *_FOR_WARNINGS)
