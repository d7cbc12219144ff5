"""The lowest latency for each case of a primitive on each GPU, among all comparison groups. It is no rank."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Self
from urllib.parse import urlencode

from django.db import models
from django.db.models.functions import Cast
from django.utils.functional import cached_property

from kernelindex.lib.db.digests import DigestField
from kernelindex.lib.db.hashed_keys import hashed_key
from kernelindex.lib.web.links import path_to
from runs.models.catalog import Device
from runs.policy.roofline import LAUNCH_BOUND_NS
from runs.vocabulary.primitives import PrimitiveCase

# The digits of primitives.LARGEST_SIZE.
SIZE_WIDTH = 13
# `FastestKnown.lead`, for the database.
LEAD = Cast("runner_up_ns", models.FloatField()) / models.F("latency_ns")
FAR_FROM_THE_FLOOR = 0.5
# Shapes that a better kernel could make much faster, since neither the launch nor the cache decides their time.
LEFT_TO_GAIN = models.Q(fits_cache=False, floor_ns__gte=LAUNCH_BOUND_NS, floor_share__lt=FAR_FROM_THE_FLOOR)


def padded_size(size: int) -> str:
    return str(size).zfill(SIZE_WIDTH)


def sort_key_of(sizes: Iterable[int]) -> str:
    return "".join(map(padded_size, sizes))


def sizes_in(sort_key: str) -> tuple[int, ...]:
    return tuple(int(sort_key[start : start + SIZE_WIDTH]) for start in range(0, len(sort_key), SIZE_WIDTH))


def fastest_known_id(case_key: str, device_id: str) -> int:
    """Not the text itself, since every comparison group stores it and an index holds it again."""
    return hashed_key(f"{case_key} {device_id}")


@lru_cache(256)
def selection_id(primitive: str, device_id: str, dtype: str, pass_name: str, variant: str) -> int:
    """The same for all shapes of one table, so that an index need not repeat five texts."""
    return fastest_known_id(f"{primitive}/{pass_name}/{dtype}/{variant}", device_id)


def selection_url(
    primitive: str, device_id: str, dtype: str, pass_name: str, variant: str, /, **more: int | str
) -> str:
    """A primitive's page. `more` are its axes, or options of its table."""
    address = _address_of_selection(primitive, device_id, dtype, pass_name, variant)
    return f"{address}&{urlencode(more)}" if more else address


def primitive_url(case: PrimitiveCase, device_id: str) -> str:
    # A page has hundreds of these, and sizes need no quoting.
    axes = "".join([f"&{name}={case.axes[name]}" for name in case.definition.axes])
    return _address_of_selection(case.primitive, device_id, case.dtype, case.pass_name, case.variant) + axes


@lru_cache(512)
def _address_of_selection(primitive: str, device_id: str, dtype: str, pass_name: str, variant: str) -> str:
    choices = {"gpu": device_id, "dtype": dtype, "pass": pass_name, "variant": variant}
    return f"{path_to('primitive', primitive)}?{urlencode(choices)}"


class FastestKnownQuerySet(models.QuerySet["FastestKnown"]):
    def with_runs(self) -> Self:
        """The best run and the runner-up, with what their links, titles and warnings need."""
        runs = ("best", "runner_up")
        related = [f"{run}__{table}" for run in runs for table in ("operation", "implementation")]
        texts = ("spec", "metadata", "provenance_json", "implementation__spec", "implementation__metadata")
        return self.select_related(*related).defer(*(f"{run}__{text}" for run in runs for text in texts))

    def with_rooflines(self) -> Self:
        """The same, with what the best run's `roofline` needs."""
        tables = ("best__group__workload", "best__group__environment")
        texts = [f"{table}__{text}" for table in tables for text in ("spec", "metadata", "terms")]
        return self.with_runs().select_related(*tables).defer(*texts)


class FastestKnown(models.Model):
    """runs.catalog.derive.fastest_known derives all of it."""

    id = models.BigIntegerField(primary_key=True)
    case_key = models.TextField()
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    # Parts of the case, to filter by.
    primitive = models.TextField()
    pass_name = models.TextField()
    dtype = models.TextField(blank=True)
    variant = models.TextField(blank=True)
    # The `selection_id` of these and the GPU.
    selection = models.BigIntegerField(default=0)
    # The sizes in the order of the primitive's axes, each padded to one width.
    sort_key = models.TextField()

    best = models.ForeignKey("runs.Run", models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    maker = models.TextField()
    latency_ns = models.BigIntegerField()
    # These two are the best run's, copied so that leads are counted without reading runs.
    implementation_key = DigestField(default="")
    # Those of its warnings that a count of leads must carry, as codes with spaces between.
    weak_claims = models.TextField(blank=True, default="")
    # The fastest run of any other maker.
    runner_up = models.ForeignKey(
        "runs.Run", models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    runner_up_maker = models.TextField(blank=True)
    runner_up_ns = models.BigIntegerField(null=True)
    # Those with a run that may lead.
    group_count = models.PositiveIntegerField()
    floor_ns = models.FloatField(null=True)
    floor_share = models.FloatField(null=True)
    # "compute" or "memory", and empty where the floor is unknown.
    bound = models.TextField(blank=True, default="")
    fits_cache = models.BooleanField()

    objects = FastestKnownQuerySet.as_manager()

    class Meta:
        indexes = [
            # One for each order of a primitive's table.
            models.Index(fields=["selection", "sort_key"], name="fastest_by_shape"),
            models.Index(fields=["selection", "floor_share"], name="fastest_by_share"),
            models.Index(fields=["selection", "latency_ns"], name="fastest_by_latency"),
            models.Index("selection", LEAD, name="fastest_by_lead"),
            models.Index(fields=["selection", "floor_share"], name="fastest_left_to_gain", condition=LEFT_TO_GAIN),
        ]

    def __str__(self) -> str:
        return f"{self.case_key} on {self.device_id}"

    def get_absolute_url(self) -> str:
        return primitive_url(self.case, self.device_id)

    @cached_property
    def case(self) -> PrimitiveCase:
        return PrimitiveCase.from_key(self.case_key)

    @property
    def lead(self) -> float | None:
        """How many times as fast as the runner-up the best run is."""
        return self.runner_up_ns / self.latency_ns if self.runner_up_ns else None
