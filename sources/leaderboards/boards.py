"""A leaderboard: the entrants of one suite under one set of conditions, in order."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from kernelindex.lib.web.links import path_to
from runs.models import Device, Source
from sources.evaluations.fast_p import THRESHOLDS
from sources.leaderboards.measures import Measures, Problem, Result, Results

# Sums that differ only beyond this many digits are a tie.
_DIGITS = 9


@dataclass(frozen=True)
class Rule:
    """How a board orders its entries."""

    code: str
    # Completes "Ranked by …".
    words: str
    # Each breaks the ties of the one before it. More is better.
    figures: Callable[[Measures], Sequence[float | None]]
    # The values of p at which fast_p is worth showing.
    thresholds: Sequence[float] = ()
    greatest_speed_up: float = math.inf

    def merit(self, measures: Measures) -> tuple[float, ...]:
        return tuple(round(figure or 0, _DIGITS) for figure in self.figures(measures))


BY_FAST_1 = Rule(
    "fast_1",
    "fast_1, then the geometric mean speed-up, then correctness",
    lambda measures: (measures.fast(1), measures.geometric_mean, measures.correctness),
    thresholds=THRESHOLDS,
)
# Where the baseline is the fastest entry, which nobody beats.
BY_GEOMETRIC_MEAN = Rule(
    "geometric_mean",
    "the geometric mean speed-up, then correctness",
    lambda measures: (measures.geometric_mean, measures.correctness),
    thresholds=(0, 0.5, 0.8, 0.95),
    greatest_speed_up=1,
)
BY_CORRECTNESS_FIRST = Rule(
    "correctness",
    "correctness, then fast_1, then the geometric mean speed-up, since most of what was run has no baseline",
    lambda measures: (measures.correctness, measures.fast(1), measures.geometric_mean),
    thresholds=THRESHOLDS,
)
BY_CORRECTNESS = Rule(
    "correctness",
    "correctness alone, since the entries share no baseline",
    lambda measures: (measures.correctness,),
)


@dataclass(frozen=True, kw_only=True)
class Suite:
    slug: str
    title: str
    # What it calls a problem, such as "definition".
    problem_word: str = "problem"


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """All that a board's entries have in common. Each text is for people, and is empty where it does not apply."""

    slug: str
    precision: str
    baseline: str
    revision: str
    # The host, the fleet, or the software and timer.
    machine: str = ""


@dataclass(frozen=True, kw_only=True)
class Entrant:
    # A slug that is unique on its board, and never changes.
    key: str
    name: str
    # The path of its own page, if it has one.
    link: str = ""
    # The slug of the evaluation that it is.
    evaluation: str = ""
    # Its submitter, for `credit_of`. Empty if the site's own sources published it.
    owner: str = ""
    machine: str = ""
    # How many solutions or submissions its results were picked from. Zero where none are picked.
    tries: int = 0
    results: Results


@dataclass(frozen=True)
class Entry:
    """An entrant in its place. Ranks are dense, and equal figures share one."""

    rank: int
    entrant: Entrant
    measures: Measures

    def counted(self) -> Iterator[Result]:
        for problem in self.measures.problems:
            yield from self.entrant.results.get(problem.key, ())

    @cached_property
    def evidence(self) -> Counter[str]:
        """How many of its correct runs have each evidence level."""
        return Counter(result.evidence for result in self.counted() if result.is_correct)

    @cached_property
    def warnings(self) -> Counter[str]:
        """How many of its runs have each warning."""
        return Counter(code for result in self.counted() for code in result.warnings)

    @cached_property
    def weak_problems_solved(self) -> int:
        weak = [problem for problem in self.measures.problems if problem.weaknesses]
        return sum(any(result.is_correct for result in self.entrant.results.get(problem.key, ())) for problem in weak)


@dataclass(frozen=True, kw_only=True)
class Board:
    suite: Suite
    device: Device
    conditions: Conditions
    rule: Rule
    problems: Sequence[Problem]
    entrants: Sequence[Entrant]
    # Where its runs are from, for their licence and credit.
    sources: Sequence[Source]
    # Sentences that a reader needs in order to judge it.
    notes: Sequence[str] = ()
    # Those of its notes that each entry's own page must give too.
    doubts: Sequence[str] = ()

    def get_absolute_url(self) -> str:
        return path_to("leaderboard", self.suite.slug, self.device.slug, self.conditions.slug)

    @property
    def title(self) -> str:
        return f"{self.suite.title} on {self.device.name}"

    @cached_property
    def problems_with_baseline(self) -> int:
        return sum(problem.baselines > 0 for problem in self.problems)

    @cached_property
    def is_partial(self) -> bool:
        """Whether it has speed-ups, but a baseline for only some of its cases."""
        return self.problems_with_baseline > 0 and any(problem.baselines < problem.cases for problem in self.problems)

    @cached_property
    def entries(self) -> list[Entry]:
        by_name = sorted(self.entrants, key=lambda entrant: (entrant.name.casefold(), entrant.key))
        measured = [
            (entrant, Measures(self.problems, entrant.results, self.rule.greatest_speed_up)) for entrant in by_name
        ]
        merits = [self.rule.merit(measures) for _, measures in measured]
        ranks = {merit: rank for rank, merit in enumerate(sorted(set(merits), reverse=True), start=1)}
        entries = [Entry(ranks[merit], *pair) for merit, pair in zip(merits, measured, strict=True)]
        return sorted(entries, key=lambda entry: entry.rank)

    @cached_property
    def leaders(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.rank == 1]

    @cached_property
    def without_weak_problems(self) -> Self:
        return replace(self, problems=[problem for problem in self.problems if not problem.weaknesses])
