"""A model's steps, each with the best that has been measured of it on one GPU."""

from dataclasses import dataclass
from functools import cached_property

from runs.models import FastestKnown, Run
from runs.models.fastest_known import primitive_url
from runs.policy.roofline import floor_of
from runs.policy.work import work_of_case
from runs.queries.matches import Match, matches
from runs.queries.plan_requests import Target
from runs.vocabulary.models.footprint import Footprint, footprint_of
from runs.vocabulary.models.omissions import UnplannedLayer, left_out, unplanned_layers
from runs.vocabulary.models.setting import Setting
from runs.vocabulary.models.sizes import Sizes
from runs.vocabulary.models.steps import Step, steps_of

# A small kernel mostly waits for its launch, so one of a very different size says little about its time.
_FARTHEST_SCALE = 8


@dataclass(frozen=True)
class PlannedStep:
    step: Step
    match: Match
    # Of the case that the model needs, once. None if the GPU has no known peak for it.
    floor_ns: float | None
    # The primitive's page at that case.
    address: str

    @property
    def found(self) -> FastestKnown | None:
        return self.match.found

    @property
    def is_exact(self) -> bool:
        return self.match.kind == "exact"

    @property
    def measured_ns(self) -> int | None:
        """Of all its repeats."""
        return self.step.count * self.found.latency_ns if self.found and self.is_exact else None

    @property
    def estimated_ns(self) -> float | None:
        """Of all its repeats, if it reached the same share of its floor as the nearest case."""
        if self.is_exact or not (self.found and self.found.floor_ns and self.floor_ns):
            return None
        scale = self.floor_ns / self.found.floor_ns
        is_similar = 1 / _FARTHEST_SCALE <= scale <= _FARTHEST_SCALE
        return self.step.count * self.found.latency_ns * scale if is_similar else None

    @property
    def whole_floor_ns(self) -> float | None:
        return None if self.floor_ns is None else self.step.count * self.floor_ns


@dataclass(frozen=True)
class Plan:
    sizes: Sizes
    setting: Setting
    target: Target
    steps: list[PlannedStep]

    @property
    def exact(self) -> list[PlannedStep]:
        return [each for each in self.steps if each.is_exact]

    @property
    def attention(self) -> PlannedStep | None:
        """The attention step to name first: one that was measured exactly, or else one with a nearest case."""
        found = [each for each in self.steps if each.step.role == "attention" and each.found]
        return min(found, key=lambda each: not each.is_exact, default=None)

    @property
    def gaps(self) -> list[PlannedStep]:
        """The steps without an exact match, the largest floor first."""
        inexact = (each for each in self.steps if not each.is_exact)
        return sorted(inexact, key=lambda each: -(each.whole_floor_ns or 0))

    @property
    def measured_ns(self) -> int | None:
        """Only of the exact steps."""
        return sum(each.measured_ns or 0 for each in self.exact) or None

    @cached_property
    def floor_ns(self) -> float | None:
        """None unless every step has a floor, since a share of part of it would flatter."""
        floors = [each.whole_floor_ns for each in self.steps]
        return None if None in floors else sum(floor or 0 for floor in floors)

    def share_of_floor(self, steps: list[PlannedStep]) -> float | None:
        """How much of the whole plan's floor is these steps'."""
        return sum(each.whole_floor_ns or 0 for each in steps) / self.floor_ns if self.floor_ns else None

    @property
    def runs(self) -> list[Run]:
        found = [each.found for each in self.steps if each.found]
        return [run for row in found for run in (row.best, row.runner_up) if run]

    @cached_property
    def footprint(self) -> Footprint:
        return footprint_of(self.sizes, self.setting)

    @property
    def fits(self) -> bool | None:
        """Training needs much that the footprint leaves out, so it is never said to fit."""
        if not (memory := self.target.memory_bytes):
            return None
        if not self.footprint.fits(memory):
            return False
        return None if self.setting.phase == "training" else True

    @property
    def unplanned(self) -> list[UnplannedLayer]:
        return list(unplanned_layers(self.sizes))

    @property
    def left_out(self) -> list[str]:
        return list(left_out(self.sizes, self.setting))


def plan_for(sizes: Sizes, setting: Setting, target: Target) -> Plan:
    steps, planned = steps_of(sizes, setting), []
    for step, match in zip(steps, matches([step.case for step in steps], target.slug), strict=True):
        work = work_of_case(step.case)
        floor = floor_of(work, target.name) if work else None
        planned.append(PlannedStep(step, match, floor.ns if floor else None, primitive_url(step.case, target.slug)))
    return Plan(sizes, setting, target, planned)
