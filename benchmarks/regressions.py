"""Prints the tables of docs/publishers/regressions.md from invented series: python -m benchmarks.regressions"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from math import exp, sqrt
from random import Random
from statistics import NormalDist, fmean

from runs.policy.regressions import Case, CaseVerdict, Judgement, Verdict, changes_in, judge

DEVIATION, STEP = 0.02, 0.10
# For so many cases and commits: each case's times, as multiples of its true time.
Noise = Callable[[Random, int, int], list[list[float]]]


def independent(draw: Callable[[Random], float]) -> Noise:
    return lambda random, cases, commits: [[1 + draw(random) for _ in range(commits)] for _ in range(cases)]


def by_case(deviation: Callable[[Random, int], float]) -> Noise:
    def noise(random: Random, cases: int, commits: int) -> list[list[float]]:
        deviations = [deviation(random, number) for number in range(cases)]
        return [[exp(random.gauss(0, each)) for _ in range(commits)] for each in deviations]

    return noise


def shared(share_of_variance: float) -> Noise:
    def noise(random: Random, cases: int, commits: int) -> list[list[float]]:
        of_runs = [random.gauss(0, DEVIATION * sqrt(share_of_variance)) for _ in range(commits)]
        own = DEVIATION * sqrt(1 - share_of_variance)
        return [[1 + of_run + random.gauss(0, own) for of_run in of_runs] for _ in range(cases)]

    return noise


def heavy_tail(random: Random) -> float:
    """Student's t with 4 degrees of freedom, whose variance is 2."""
    t = random.gauss(0, 1) / sqrt(random.gammavariate(2, 2) / 4)
    return exp(t * DEVIATION / sqrt(2)) - 1


def with_spikes(random: Random) -> float:
    return random.gauss(0, DEVIATION) + (random.uniform(0.1, 0.5) if random.random() < 0.01 else 0)


def two_speeds(random: Random) -> float:
    return random.gauss(0, 0.005) + (0.2 if random.random() < 0.2 else 0)


def one_bad_commit(random: Random, cases: int, commits: int) -> list[list[float]]:
    series, bad = NORMAL(random, cases, commits), random.randrange(commits - 2)
    for times in series:
        times[bad] *= 1.5
    return series


def in_ticks(tick: float) -> Noise:
    def noise(random: Random, cases: int, commits: int) -> list[list[float]]:
        true_ticks = [1 / tick + random.random() for _ in range(cases)]
        return [[round(ticks * (1 + random.gauss(0, 0.005))) / ticks for _ in range(commits)] for ticks in true_ticks]

    return noise


def reshaped(factor: Callable[[int], float]) -> Noise:
    """The first case's true time, by the age of the commit. The one under check has the age 0."""

    def noise(random: Random, cases: int, commits: int) -> list[list[float]]:
        series = NORMAL(random, cases, commits)
        series[0] = [each * factor(commits - 1 - place) for place, each in enumerate(series[0])]
        return series

    return noise


def stepped_before(commits: int, factor: float) -> Noise:
    return reshaped(lambda age: factor if age <= commits else 1)


NORMAL = independent(lambda random: random.gauss(0, DEVIATION))
UNIFORM = independent(lambda random: random.uniform(-DEVIATION, DEVIATION))
OTHER_NOISES = {
    "Uniform, ±2%": UNIFORM,
    "Normal, 5%": independent(lambda random: random.gauss(0, 0.05)),
    "From 0.5% to 8%, by case": by_case(lambda random, number: 0.005 * 16 ** random.random()),
    "2%, but 6% in every 20th case": by_case(lambda random, number: 0.06 if number % 20 == 9 else DEVIATION),
    "90% of the variance shared by a run": shared(0.9),
    "Heavy tails (Student's t, 4)": independent(heavy_tail),
    "1% of figures 10 to 50% slower": independent(with_spikes),
    "A fifth of figures 20% slower": independent(two_speeds),
    "One past commit 50% slower": one_bad_commit,
    "0.5%, on a clock with ticks of 8%": in_ticks(0.08),
    "30% faster for 2 commits": stepped_before(2, 0.7),
    "10% slower for 2 commits": stepped_before(2, 1.1),
    "0.5% slower at each commit": reshaped(lambda age: 1.005**-age),
}


@dataclass(frozen=True)
class Trial:
    noise: Noise = NORMAL
    cases: int = 100
    commits: int = 10
    stepped: int = 0
    step: float = STEP

    def judgements(self, checks: int, seed: int = 1) -> Iterator[Judgement]:
        random = Random(seed)
        return (judge(self._file(random)) for _ in range(checks))

    def _file(self, random: Random) -> list[Case]:
        return [
            Case(times[-1] * (1 + self.step if number < self.stepped else 1), times[:-1])
            for number, times in enumerate(self.noise(random, self.cases, self.commits + 1))
        ]


def best_possible(cases: int, commits: int) -> float:
    """The catch rate for one stepped case, of a test that is told the noise and may fail 1% of checks."""

    def chance_to_exceed(limit: float, factor: float) -> float:
        """That `factor` times a figure is over `limit` times the mean of its history."""
        return NormalDist(limit - factor, DEVIATION * sqrt(factor**2 + limit**2 / commits)).cdf(0)

    limits = (1 + step / 100_000 for step in count())
    limit = next(each for each in limits if (1 - chance_to_exceed(each, 1)) ** cases >= 0.99)
    return chance_to_exceed(limit, 1 + STEP)


def print_catch_rates(checks: int) -> None:
    _heading("Cases", "Commits", "Noise alone", "One case 10% slower", "Bound", "That case is listed")
    for cases in (1, 10, 100):
        for commits in (5, 10, 30):
            trial = Trial(NORMAL, cases, commits)
            # False alarms are rare, so it takes more checks to count them.
            alone = _failures(trial.judgements(_more_if_small(trial, checks * 4)))
            stepped = list(replace(trial, stepped=1).judgements(_more_if_small(trial, checks)))
            listed = fmean(each.findings[0].verdict != CaseVerdict.SAME for each in stepped)
            _row(cases, commits, alone, _failures(stepped), f"{best_possible(cases, commits):.1%}", f"{listed:.1%}")


def print_other_noises(checks: int) -> None:
    _heading("Noise or history", "Alone, 1 case", "Alone, 100 cases", "One of 100 is 10% slower", "Twice as slow")
    for name, noise in OTHER_NOISES.items():
        samples = [
            (Trial(noise, cases=1), checks * 10),
            (Trial(noise), checks),
            (Trial(noise, stepped=1), checks // 4),
            (Trial(noise, stepped=1, step=1), checks // 10),
        ]
        _row(name, *(_failures(trial.judgements(size)) for trial, size in samples))


def print_marks(checks: int) -> None:
    _heading("Series in normal noise of 2%", "Marked", "Confirmed")
    series = {
        "10 commits of noise alone": [1.0] * 10,
        "30 commits of noise alone": [1.0] * 30,
        "30 commits, one of them 50% slower": [1] * 15 + [1.5] + [1] * 14,
        **{
            f"{before} commits, then {after} at {step:.0%} slower": [1] * before + [1 + step] * after
            for step, before, after in [(0.1, 10, 1), (0.1, 10, 2), (0.1, 10, 3), (0.1, 30, 1), (0.1, 30, 3)]
        },
        "30 commits, then 10 at 5% slower": [1] * 30 + [1.05] * 10,
        "30 commits, each 0.5% slower": [1.005**commit for commit in range(30)],
    }
    random = Random(1)
    for name, times in series.items():
        marks = [changes_in([each * (1 + random.gauss(0, DEVIATION)) for each in times]) for _ in range(checks * 10)]
        confirmed = fmean(any(change.is_confirmed for change in changes) for changes in marks)
        _row(name, f"{fmean(map(bool, marks)):.2%}", f"{confirmed:.2%}")


def print_times() -> None:
    _heading("Work", "Processor time")
    series = NORMAL(Random(1), 100, 100)
    file = [Case(times[-1], times[:-1]) for times in series]
    work: dict[str, Callable[[], object]] = {
        "Marking 100 cases of 100 commits": lambda: [changes_in(times) for times in series],
        "Judging 100 cases against 30 commits": lambda: judge(file),
    }
    for name, do in work.items():
        started = time.process_time()
        do()
        _row(name, f"{(time.process_time() - started) * 1000:.0f} ms")


def _more_if_small(trial: Trial, checks: int) -> int:
    return checks if trial.cases == 100 else checks * 5


def _failures(judgements: Iterable[Judgement]) -> str:
    """The share of regressions and, in brackets, that of checks which cannot tell."""
    verdicts = Counter(judgement.verdict for judgement in judgements)
    regressions, unknown = (verdicts[each] / verdicts.total() for each in (Verdict.REGRESSION, Verdict.UNKNOWN))
    return f"{regressions:.1%}" + (f" (+{unknown:.1%})" if unknown >= 0.0005 else "")


def _heading(*names: str) -> None:
    print()
    _row(*names)
    print("|---" * len(names) + "|")


def _row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=1000, help="the size of the usual sample")
    checks = max(10, parser.parse_args(arguments).checks)
    print_catch_rates(checks)
    print_other_noises(checks)
    print_marks(checks)
    print_times()


if __name__ == "__main__":
    main()
