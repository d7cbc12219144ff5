"""KernelBench's measures, over the problems of one level."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from runs.manifests.fields import to_nanoseconds
from runs.policy.bandwidth import is_shorter_than_a_launch
from runs.vocabulary.gpus import hardware_named
from runs.vocabulary.weak_problems import Weakness
from sources.evaluations.pass_at_k import Tally, mean_pass_at_k
from sources.leaderboards.measures import Measures, Problem, Result
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES
from sources.readers.kernelbench.own_files.samples import Sample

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
    # Of all the problem's samples.
    tally: Tally = Tally(0, 0)  # noqa: RUF009
    weaknesses: tuple[Weakness, ...] = ()

    @property
    def is_correct(self) -> bool:
        return bool(self.sample and self.sample.is_correct)

    @property
    def runtime_ms(self) -> float | None:
        return _believed_ms(self.sample) if self.sample else None

    @property
    def speed_up(self) -> float | None:
        return self.reference.mean_ms / self.runtime_ms if self.reference and self.runtime_ms else None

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
    # Correct and timed, and without a baseline: each may or may not be fast.
    undecided: int = 0
    # Of the problems that have samples.
    tallies: tuple[Tally, ...] = ()
    # The leaderboards' geometric mean, which leaving a problem out cannot raise.
    mean_of_all: float | None = None

    @property
    def is_partial(self) -> bool:
        """Then `fast` is not the level's figure, and `fast_of_all` has its bounds."""
        return self.compared < self.problems

    @property
    def compile_rate(self) -> float | None:
        return self.compiled / self.problems if self.problems else None

    @property
    def correctness_rate(self) -> float | None:
        return self.correct / self.problems if self.problems else None

    @property
    def geometric_mean(self) -> float | None:
        return statistics.geometric_mean(self.speed_ups) if self.speed_ups else None

    @property
    def most_samples(self) -> int:
        return max((tally.samples for tally in self.tallies), default=0)

    def pass_at(self, k: int) -> float | None:
        """None if no problem has k samples, where 0 would read as a failure."""
        return mean_pass_at_k(self.tallies, self.problems, k) if k <= self.most_samples else None

    def faster_than(self, p: float) -> int:
        return sum(speed_up > p for speed_up in self.speed_ups)

    def fast(self, p: float) -> float | None:
        return self.faster_than(p) / self.compared if self.compared else None

    def fast_of_all(self, p: float) -> tuple[float, float]:
        """The least and the most that fast_p can be over all the problems, whatever the missing baselines are."""
        return self.faster_than(p) / self.problems, (self.faster_than(p) + self.undecided) / self.problems


def is_impossible(milliseconds: float, gpu: str) -> bool:
    return is_shorter_than_a_launch(to_nanoseconds(milliseconds, "ms"), hardware_named(gpu))


def _believed_ms(sample: Sample) -> float | None:
    return None if not sample.runtime_ms or is_impossible(sample.runtime_ms, sample.gpu) else sample.runtime_ms


def score_of(rows: Sequence[Row]) -> Score:
    samples = [row.sample for row in rows if row.sample]
    return Score(
        problems=len(rows),
        compiled=sum(sample.is_compiled for sample in samples),
        correct=sum(sample.is_correct for sample in samples),
        compared=sum(row.reference is not None for row in rows),
        speed_ups=tuple(sorted(row.speed_up for row in rows if row.speed_up)),
        undecided=sum(row.runtime_ms is not None and row.reference is None for row in rows),
        tallies=tuple(row.tally for row in rows if row.tally.samples),
        mean_of_all=_as_on_a_leaderboard(rows).geometric_mean,
    )


def _as_on_a_leaderboard(rows: Sequence[Row]) -> Measures:
    """There, a kernel that KernelBench flagged as too fast has no speed-up."""
    # Rows of several levels repeat problem numbers.
    keyed = {str(place): row for place, row in enumerate(rows)}
    problems = [Problem(key=key, baselines=1 if row.reference else 0) for key, row in keyed.items()]
    results = {
        key: [Result(row.is_correct, None if row.sample.is_excessive else row.speed_up)]
        for key, row in keyed.items()
        if row.sample
    }
    return Measures(problems, results)


def first_samples(samples: Iterable[Sample]) -> dict[int, Sample]:
    return {sample.problem: sample for sample in samples if sample.number == 0}


def by_problem(samples: Iterable[Sample]) -> dict[int, list[Sample]]:
    found = defaultdict(list)
    for sample in samples:
        found[sample.problem].append(sample)
    return found


def best_samples(samples: Iterable[Sample]) -> dict[int, Sample]:
    def merit(sample: Sample) -> tuple[bool, bool, float, int]:
        return not sample.is_correct, not sample.is_compiled, _believed_ms(sample) or math.inf, sample.number

    return {problem: min(own, key=merit) for problem, own in by_problem(samples).items()}


def join(level: int, chosen: Mapping[int, Sample], references: Mapping[int, Reference]) -> list[Row]:
    """A row for every problem of the level, whether either file has it or not."""
    return [Row(number, chosen.get(number), references.get(number)) for number in range(1, LEVEL_SIZES[level] + 1)]
