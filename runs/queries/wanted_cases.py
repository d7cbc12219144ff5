"""The cases of primitives that are most worth a faster kernel, or a first measurement."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from django.db.models import Count, F, Min, Q, Window
from django.db.models.functions import RowNumber

from runs.models import Device, FastestKnown
from runs.policy.roofline import LAUNCH_BOUND_NS, floor_of
from runs.policy.work import work_of_case
from runs.vocabulary.models.needs import Need, needed_cases
from runs.vocabulary.primitives import LOSSES, POWER_LAW, PrimitiveCase

T = TypeVar("T")
SHOWN = 12
FAR_FROM_THE_FLOOR = 0.5
_OF_ONE_PRIMITIVE, _OF_ONE_GPU = 2, 3
# A backward pass is timed through autograd, which spends a few hundred microseconds on the CPU whatever the size.
_AUTOGRAD_BOUND_NS = 200_000
_IS_LARGE = Q(pass_name="forward", floor_ns__gte=LAUNCH_BOUND_NS) | Q(floor_ns__gte=_AUTOGRAD_BOUND_NS)
# These floors leave out work that every kernel must do: the latent projections, and the extra tokens that skewed
# routing sends to the busiest of several GPUs. `ep` is the last axis.
_FLOOR_IS_TOO_LOW = Q(variant__contains="projections") | Q(Q(variant__contains=POWER_LAW), ~Q(case_key__endswith=",1"))
# A fused loss's forward pass also works out the gradients, which its floor leaves out.
_IS_HALF_A_LOSS = Q(primitive__in=LOSSES, pass_name="forward") & ~Q(variant__contains="no-grad")


class MeasuredElsewhere(NamedTuple):
    case: PrimitiveCase
    gpu_count: int
    # One of those GPUs.
    device_id: str


def most_left_to_gain(device: Device | None) -> list[FastestKnown]:
    """The farthest from its floor first. Each stands for all shapes of its primitive, pass and dtype on its GPU."""
    rows = FastestKnown.objects.filter(device=device) if device else FastestKnown.objects.all()
    far = rows.filter(_IS_LARGE, fits_cache=False, floor_share__lt=FAR_FROM_THE_FLOOR)
    alike = [F("primitive"), F("pass_name"), F("dtype"), F("device")]
    place = Window(RowNumber(), partition_by=alike, order_by=["floor_share", "id"])
    sound = far.exclude(_FLOOR_IS_TOO_LOW | _IS_HALF_A_LOSS)
    farthest = sound.annotate(place=place).filter(place=1).order_by("floor_share", "id")
    limits: dict[Callable[[FastestKnown], str], int] = {
        lambda row: row.primitive: _OF_ONE_PRIMITIVE,
        lambda row: row.case_key: 1,
        lambda row: row.device_id: SHOWN if device else _OF_ONE_GPU,
    }
    chosen = [row.id for row in _varied(farthest, limits)]
    loaded = FastestKnown.objects.with_runs().select_related("device").filter(id__in=chosen)
    return list(loaded.order_by("floor_share", "id"))


def unmeasured_needs(device: Device | None) -> list[Need]:
    """What the listed models decode with, and this GPU or else every GPU lacks. Those that move the most data first."""
    gpu = device.gpu if device else None
    needs = needed_cases(gpu.memory_bytes if gpu else None)
    rows = FastestKnown.objects.filter(device=device) if device else FastestKnown.objects.all()
    measured = set(rows.filter(case_key__in=[need.case.key for need in needs]).values_list("case_key", flat=True))
    missing = [need for need in needs if need.case.key not in measured and _can_run(need.case, device)]
    return _varied(
        sorted(missing, key=_bytes_moved, reverse=True), {lambda need: need.case.primitive: _OF_ONE_PRIMITIVE}
    )


def measured_only_elsewhere(device: Device) -> list[MeasuredElsewhere]:
    """For each primitive and dtype, the case that most other GPUs have and this one lacks."""
    cases = FastestKnown.objects.values("case_key", "primitive", "dtype", "sort_key")
    counted = cases.annotate(gpus=Count("id"), here=Count("id", filter=Q(device=device)), some_gpu=Min("device"))
    place = Window(RowNumber(), partition_by=[F("primitive"), F("dtype")], order_by=["-gpus", "-sort_key", "case_key"])
    found = [
        MeasuredElsewhere(PrimitiveCase.from_key(row["case_key"]), row["gpus"], row["some_gpu"])
        for row in counted.filter(here=0).annotate(place=place).filter(place=1)
    ]
    found.sort(key=lambda each: (-each.gpu_count, each.case.key))
    possible = [each for each in found if _can_run(each.case, device)]
    return _varied(possible, {lambda each: each.case.primitive: _OF_ONE_PRIMITIVE})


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
