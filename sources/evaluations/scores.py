"""KernelBench's measures, over the problems of one level."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES
from sources.readers.kernelbench.own_files.samples import Sample

THRESHOLDS = (0.0, 0.5, 1.0, 1.5, 2.0)
# KernelBench's own harness calls a speed-up above this excessive.
IMPLAUSIBLE = 10


@dataclass(frozen=True, kw_only=True)
class Reference:
    """The baseline's figure for one problem. Text is empty where it is unknown."""

    mean_ms: float
    title: str = ""
    gpu: str = ""
    dtype: str = ""


@dataclass(frozen=True)
class Row:
    problem: int
    # The one that counts.
    sample: Sample | None
    reference: Reference | None

    @property
    def speed_up(self) -> float | None:
        runtime_ms = self.sample.runtime_ms if self.sample else None
        return self.reference.mean_ms / runtime_ms if self.reference and runtime_ms else None

    @property
    def is_implausible(self) -> bool:
        return bool(self.sample and self.sample.is_excessive) or (self.speed_up or 0) > IMPLAUSIBLE


@dataclass(frozen=True, kw_only=True)
class Score:
    problems: int
    compiled: int
    correct: int
    # The problems that have a baseline, which fast_p is a share of.
    compared: int
    speed_ups: tuple[float, ...]

    @property
    def compile_rate(self) -> float | None:
        return self.compiled / self.problems if self.problems else None

    @property
    def correctness_rate(self) -> float | None:
        return self.correct / self.problems if self.problems else None

    @property
    def geometric_mean(self) -> float | None:
        # Through logarithms: a product of a hundred ratios can leave the range of a float.
        return math.exp(math.fsum(map(math.log, self.speed_ups)) / len(self.speed_ups)) if self.speed_ups else None

    def faster_than(self, p: float) -> int:
        return sum(speed_up > p for speed_up in self.speed_ups)

    def fast(self, p: float) -> float | None:
        return self.faster_than(p) / self.compared if self.compared else None


def score_of(rows: Sequence[Row]) -> Score:
    samples = [row.sample for row in rows if row.sample]
    return Score(
        problems=len(rows),
        compiled=sum(sample.is_compiled for sample in samples),
        correct=sum(sample.is_correct for sample in samples),
        compared=sum(row.reference is not None for row in rows),
        speed_ups=tuple(sorted(row.speed_up for row in rows if row.speed_up)),
    )


def first_samples(samples: Iterable[Sample]) -> dict[int, Sample]:
    return {sample.problem: sample for sample in samples if sample.number == 0}


def best_samples(samples: Iterable[Sample]) -> dict[int, Sample]:
    by_problem = defaultdict(list)
    for sample in samples:
        by_problem[sample.problem].append(sample)
    return {
        problem: min(own, key=lambda s: (not s.is_correct, not s.is_compiled, s.runtime_ms or math.inf, s.number))
        for problem, own in by_problem.items()
    }


def join(level: int, chosen: Mapping[int, Sample], references: Mapping[int, Reference]) -> list[Row]:
    """A row for every problem of the level, whether either file has it or not."""
    return [Row(number, chosen.get(number), references.get(number)) for number in range(1, LEVEL_SIZES[level] + 1)]
