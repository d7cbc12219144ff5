"""One GPU at a glance: who leads each primitive on it, and how near the fastest known runs come to the floor."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from django.db.models import Q

from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.catalog_facts import until_next_write
from runs.display import warnings
from runs.models import FastestKnown, Tally
from runs.models.fastest_known import selection_id
from runs.queries.fastest_known import Selection, selections
from runs.queries.primitives.limits import mean_share_of
from runs.queries.primitives.narrowing import Shapes
from runs.queries.thin_runs import STANDING, standing_of
from runs.search.finding.tallied_leaders import leaders_of_tallies
from runs.vocabulary.primitives import PRIMITIVES, PrimitiveCase

SAMPLE_SIZE = 30
# The most shapes that are drawn for each one that is needed, where many fit in cache.
_MOST_TRIES = 4
# The floor is no limit for data that fits in cache.
_IS_LIMITED = Q(fits_cache=False, floor_share__isnull=False)
_FIGURES = ("id", "maker", "latency_ns", "floor_share")
_FOR_WARNINGS = ("best__operation__history_json", *(f"best__{name}" for name in warnings.COLUMNS))
_TALLIES_ON = KeyedQuery(lambda: Tally.objects.filter(Among("device")))
_LIMITED = KeyedQuery(
    lambda: FastestKnown.objects.filter(Among("id"), _IS_LIMITED).values_list(
        *_FIGURES, *(f"best__{name}" for name in STANDING)
    )
)


@dataclass(frozen=True)
class Line:
    """One primitive in one dtype."""

    selection: Selection
    # The maker that beats another on the most shapes.
    leader: str
    wins: int
    # The codes of the warnings that any of its leading runs has.
    weak_claims: list[str]
    # How many shapes do not fit in cache. The other two are of those, and None without any.
    limited: int
    mean_share: float | None
    best: FastestKnown | None


class Drawn(NamedTuple):
    """A shape's fastest known."""

    id: int
    maker: str
    latency_ns: int
    floor_share: float
    case: PrimitiveCase
    # The codes of `warnings_of`.
    warnings: tuple[str, ...]


def gpus_by_coverage(measured: Sequence[Selection]) -> dict[str, str]:
    """Names by slug, those with the most primitives first, and then those with the most shapes."""
    primitives = Counter(device for device, _ in {(each.device_id, each.primitive) for each in measured})
    shapes: Counter[str] = Counter()
    for each in measured:
        shapes[each.device_id] += each.shapes
    names = {each.device_id: each.device_name for each in measured}
    return {slug: names[slug] for slug in sorted(names, key=lambda slug: (-primitives[slug], -shapes[slug], slug))}


def _usual_selections(device_id: str) -> list[Selection]:
    """One for each primitive and dtype: its usual pass with no variant, or else the most contested."""
    on_device = [each for each in selections() if each.device_id == device_id]
    usual: dict[tuple[str, str], Selection] = {}
    for each in sorted(on_device, key=lambda each: (not each.has_usual_pass, each.variant != "")):
        usual.setdefault((each.primitive, each.dtype), each)
    return sorted(usual.values(), key=lambda each: (list(PRIMITIVES).index(each.primitive), -each.shapes, each.dtype))


@until_next_write
def lines_on(device_id: str) -> list[Line]:
    usual, tallies = _usual_selections(device_id), defaultdict(list)
    for each in _TALLIES_ON([device_id]):
        tallies[selection_id(each.primitive, each.device_id, each.dtype, each.pass_name, each.variant)].append(each)
    limited = {each.id: [own for own in tallies[each.id] if own.bound and not own.fits_cache] for each in usual}
    best = _with_shares({key: max(each.best_share for each in own) for key, own in limited.items() if own})
    # An import may have emptied a selection since it was listed.
    return [_line(each, tallies[each.id], limited[each.id], best.get(each.id)) for each in usual if tallies[each.id]]


def samples_of(lines: Sequence[Line]) -> list[list[Drawn]]:
    """For each line, its best shape and a sample, which stays the same, of those that the floor limits."""
    tried = [_cases_to_try(line) for line in lines]
    rows = {row[0]: row for row in _LIMITED([row_id for cases in tried for row_id in cases])}
    samples = []
    for line, cases in zip(lines, tried, strict=True):
        # An id is a hash, so the lowest are a fair sample.
        ids = sorted(cases.keys() & rows.keys())[:SAMPLE_SIZE] + ([line.best.id] if line.best else [])
        samples.append([_drawn(cases[each], *rows[each]) for each in dict.fromkeys(ids) if each in rows])
    return samples


def _cases_to_try(line: Line) -> dict[int, PrimitiveCase]:
    if not line.best:
        return {}
    shapes = Shapes.of(line.selection)
    sample = shapes.tree.sample(ceil(SAMPLE_SIZE * min(line.selection.shapes / line.limited, _MOST_TRIES)))
    return shapes.cases_by_id([line.best.case.sizes, *(sizes for sizes, _ in sample)])


def _drawn(case: PrimitiveCase, row_id: int, maker: str, latency_ns: int, share: float, *state: object) -> Drawn:
    return Drawn(row_id, maker, latency_ns, share, case, standing_of(True, *state).warnings)


def _line(selection: Selection, tallies: list[Tally], limited: list[Tally], best: FastestKnown | None) -> Line:
    leader = leaders_of_tallies(tallies)[0]
    return Line(
        selection=selection,
        leader=leader.maker,
        wins=leader.contested,
        weak_claims=list(leader.warnings),
        limited=sum(each.shapes for each in limited),
        mean_share=mean_share_of(limited) if limited else None,
        best=best,
    )


def _with_shares(shares: dict[int, float]) -> dict[int, FastestKnown]:
    """By selection, a shape that has this share, with what its best run's warnings need."""
    rows = FastestKnown.objects.filter(_IS_LIMITED, selection__in=shares, floor_share__in=shares.values())
    loaded = rows.select_related("best__operation").only(*_FIGURES, "selection", "case_key", "device", *_FOR_WARNINGS)
    return {row.selection: row for row in loaded.order_by("-id") if row.floor_share == shares[row.selection]}
