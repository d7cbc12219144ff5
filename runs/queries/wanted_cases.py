"""The cases of primitives that are most worth a faster kernel, or a first measurement."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from django.db.models import OuterRef, Q, Subquery

from kernelindex.lib.db.prepared import PreparedLookup
from runs.catalog_facts import until_next_write
from runs.models import Device, FastestKnown
from runs.models.fastest_known import LEFT_TO_GAIN
from runs.policy.roofline import floor_of
from runs.policy.work import work_of_case
from runs.queries.device_names import all_devices
from runs.queries.fastest_known import selections
from runs.queries.primitives.narrowing import Shapes
from runs.search.index.shape_tree import overlaps
from runs.search.index.shapes import shapes_of
from runs.vocabulary.models.needs import Need, needed_cases
from runs.vocabulary.primitives import LOSSES, POWER_LAW, PrimitiveCase

T = TypeVar("T")
SHOWN = 12
_OF_ONE_PRIMITIVE, _OF_ONE_GPU = 2, 3
# A backward pass is timed through autograd, which spends a few hundred microseconds on the CPU whatever the size.
_AUTOGRAD_BOUND_NS = 200_000
_IS_LARGE = Q(pass_name="forward") | Q(floor_ns__gte=_AUTOGRAD_BOUND_NS)
# These floors leave out work that every kernel must do: the latent projections, and the extra tokens that skewed
# routing sends to the busiest of several GPUs. `ep` is the last axis.
_FLOOR_IS_TOO_LOW = Q(variant__contains="projections") | Q(Q(variant__contains=POWER_LAW), ~Q(case_key__endswith=",1"))
# A fused loss's forward pass also works out the gradients, which its floor leaves out.
_IS_HALF_A_LOSS = Q(primitive__in=LOSSES, pass_name="forward") & ~Q(variant__contains="no-grad")
_WITH_RUNS_AND_GPU = PreparedLookup(
    lambda ids: FastestKnown.objects.with_runs().select_related("device").filter(id__in=ids), int
)


class MeasuredElsewhere(NamedTuple):
    case: PrimitiveCase
    gpu_count: int
    # One of those GPUs.
    device_id: str


def most_left_to_gain(device: Device | None) -> list[FastestKnown]:
    """The farthest from its floor first. Each stands for all shapes of its primitive, pass and dtype on its GPU."""
    farthest = [row for row in _farthest_of_each_kind() if not device or row.device_id == device.slug]
    limits: dict[Callable[[FastestKnown], str], int] = {
        lambda row: row.primitive: _OF_ONE_PRIMITIVE,
        lambda row: row.case_key: 1,
        lambda row: row.device_id: SHOWN if device else _OF_ONE_GPU,
    }
    chosen = [row.id for row in _varied(farthest, limits)]
    return sorted(_WITH_RUNS_AND_GPU(chosen), key=lambda row: chosen.index(row.id))


@until_next_write
def _farthest_of_each_kind() -> list[FastestKnown]:
    far = FastestKnown.objects.filter(LEFT_TO_GAIN, _IS_LARGE).exclude(_FLOOR_IS_TOO_LOW | _IS_HALF_A_LOSS)
    farthest = far.filter(selection=OuterRef("selection")).order_by("floor_share", "id").values("id")[:1]
    # Selections have no table, so one shape of each stands for it.
    stand_ins = [each.id_of(sizes) for each in selections() for sizes, _ in islice(Shapes.of(each).tree, 1)]
    ids = FastestKnown.objects.filter(id__in=stand_ins).values_list(Subquery(farthest), flat=True)
    rows = FastestKnown.objects.filter(id__in=list(ids)).only("primitive", "pass_name", "dtype", "case_key", "device")
    first: dict[tuple[str, ...], FastestKnown] = {}
    for row in rows.order_by("floor_share", "id"):
        first.setdefault((row.primitive, row.pass_name, row.dtype, row.device_id), row)
    return list(first.values())


@until_next_write
def unmeasured_needs(device: Device | None) -> list[Need]:
    """What the listed models decode with, and this GPU or else every GPU lacks. Those that move the most data first."""
    gpu = device.gpu if device else None
    needs = needed_cases(gpu.memory_bytes if gpu else None)
    missing = [need for need in needs if not _is_measured(need.case, device) and _can_run(need.case, device)]
    return _varied(
        sorted(missing, key=_bytes_moved, reverse=True), {lambda need: need.case.primitive: _OF_ONE_PRIMITIVE}
    )


def _is_measured(case: PrimitiveCase, device: Device | None) -> bool:
    trees = shapes_of(case.primitive)
    slugs = [device.slug] if device else [each.slug for each in all_devices()]
    keys = ((slug, case.dtype, case.pass_name, case.variant) for slug in slugs)
    return any(trees[key].with_sizes(case.sizes) for key in keys if key in trees)


def measured_only_elsewhere(device: Device) -> list[MeasuredElsewhere]:
    """For each primitive and dtype, the case that most other GPUs have and this one lacks."""
    first: dict[tuple[str, str], MeasuredElsewhere] = {}
    for case, gpus in _cases_by_their_gpus():
        if device.slug not in gpus:
            first.setdefault((case.primitive, case.dtype), MeasuredElsewhere(case, len(gpus), min(gpus)))
    found = sorted(first.values(), key=lambda each: (-each.gpu_count, each.case.key))
    possible = [each for each in found if _can_run(each.case, device)]
    return _varied(possible, {lambda each: each.case.primitive: _OF_ONE_PRIMITIVE})


@until_next_write
def _cases_by_their_gpus() -> list[tuple[PrimitiveCase, list[str]]]:
    """Of the cases that are on the same GPUs and differ in their sizes alone, the largest. The most GPUs come first."""
    alike = defaultdict(list)
    for each in selections():
        alike[each.primitive, each.dtype, each.pass_name, each.variant].append(each)
    found = [
        (on_each_gpu[0].case(overlap.largest), [on_each_gpu[place].device_id for place in places])
        for on_each_gpu in alike.values()
        for places, overlap in overlaps([Shapes.of(each).tree for each in on_each_gpu]).items()
    ]
    return sorted(found, key=lambda each: (-len(each[1]), [-size for size in each[0].sizes], each[0].key))


def _can_run(case: PrimitiveCase, device: Device | None) -> bool:
    """Not where the GPU's known peaks lack its dtype, as an A100 lacks fp8."""
    work = work_of_case(case)
    if not (work and device and device.gpu and device.gpu.peaks):
        return True
    return floor_of(work, device.name) is not None


def _bytes_moved(need: Need) -> int:
    work = work_of_case(need.case)
    return work.bytes * sum(step.count for _, step in need.uses) if work else 0


def _varied(items: Iterable[T], limits: Mapping[Callable[[T], str], int]) -> list[T]:
    """The first few. `limits` says how many of them may have the same value of each function."""
    chosen: list[T] = []
    taken: Counter[str] = Counter()
    for item in items:
        if len(chosen) < SHOWN and all(taken[kind_of(item)] < most for kind_of, most in limits.items()):
            chosen.append(item)
            taken.update(kind_of(item) for kind_of in limits)
    return chosen
