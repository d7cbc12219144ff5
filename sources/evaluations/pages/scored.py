"""An evaluation's figures. They are its entry on a leaderboard, so the two cannot differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runs.display.formatting import format_ratio
from sources.evaluations.fast_p import partial_mark
from sources.evaluations.pass_at_k import Tally, ks_up_to, mean_pass_at_k
from sources.evaluations.published import Evaluation, Sample
from sources.kit.pytorch import EAGER
from sources.leaderboards.boards import Board, Entry
from sources.leaderboards.figures import (
    CORRECTNESS,
    COVERAGE,
    GEOMETRIC_MEAN,
    fast_figures,
    interval_in_words,
)
from sources.leaderboards.measures import Measures, Problem, Result
from sources.leaderboards.shown import CountedWarning, evidence_in_words, warnings_of


class Place(NamedTuple):
    board: Board
    entry: Entry


class Line(NamedTuple):
    """A row of the table by problem."""

    problem: Problem
    # Of its first sample, if that counts.
    result: Result | None
    # The result's status, or why there is none: "missing", "retracted" or "other_revision".
    status: str
    tally: Tally


class Measure(NamedTuple):
    label: str
    # The glossary's word for it.
    term: str
    text: str


def places_of(slug: str, boards: Sequence[Board]) -> list[Place]:
    """The one against eager PyTorch comes first, since that is the baseline which papers quote. Correctness is last."""
    places = [Place(board, entry) for board in boards for entry in board.entries if entry.entrant.evaluation == slug]
    return sorted(places, key=_precedence)


def _precedence(place: Place) -> tuple[bool, bool]:
    return not place.board.problems_with_baseline, not place.board.conditions.baseline.startswith(EAGER.title)


@dataclass(frozen=True)
class Scored:
    evaluation: Evaluation
    board: Board
    entry: Entry

    @property
    def measures(self) -> Measures:
        return self.entry.measures

    @property
    def has_baseline(self) -> bool:
        return self.board.problems_with_baseline > 0

    @property
    def partial_mark(self) -> str:
        return partial_mark(self.board.is_partial)

    @property
    def evidence(self) -> str:
        return evidence_in_words(self.entry) or "no correct run"

    @property
    def warnings(self) -> list[CountedWarning]:
        return warnings_of(self.entry)

    @property
    def grave_warnings(self) -> list[str]:
        """In words, for a citation or a printed table."""
        return [f"Runs marked “{each.label}”: {each.runs:,}" for each in self.warnings if each.tone != "mild"]

    @cached_property
    def lines(self) -> list[Line]:
        samples: dict[str, dict[int, Sample]] = defaultdict(dict)
        # Of two revisions of a problem, the later takes the place of the earlier.
        for sample in sorted(self.evaluation.samples, key=lambda sample: not sample.is_earlier):
            samples[str(sample.problem)][sample.number] = sample
        return [self._line(problem, samples[problem.key]) for problem in self.board.problems]

    def _line(self, problem: Problem, samples: dict[int, Sample]) -> Line:
        # A retracted sample stays among those drawn, or retracting the wrong ones would raise pass@k.
        correct = sum(each.run.status == "passed" and not _is_retracted(each) for each in samples.values())
        tally = Tally(len(samples), correct)
        if results := self.entry.entrant.results.get(problem.key):
            return Line(problem, results[0], results[0].status, tally)
        if 0 not in samples:
            return Line(problem, None, "missing", tally)
        if _is_retracted(samples[0]):
            return Line(problem, None, "retracted", tally)
        return Line(problem, None, "other_revision", Tally(0, 0))

    @cached_property
    def most_samples(self) -> int:
        return max(line.tally.samples for line in self.lines)

    @cached_property
    def pass_at_k(self) -> dict[int, float]:
        tallies = [line.tally for line in self.lines]
        return {k: mean_pass_at_k(tallies, len(tallies), k) for k in ks_up_to(self.most_samples)}

    @cached_property
    def weak_lines(self) -> list[Line]:
        return [line for line in self.lines if line.problem.weaknesses]

    @property
    def summary(self) -> str:
        return self._summary_of(self.measures)

    @property
    def summary_without_weak(self) -> str:
        return self._summary_of(Measures(self.board.without_weak_problems.problems, self.entry.entrant.results))

    def _summary_of(self, measures: Measures) -> str:
        correct = f"{measures.correctness:.1%} of {len(measures.problems)} problems correct"
        if measures.geometric_mean is None:
            return f"{correct}; no baseline, so no speed-up"
        mark = " (partial)" if self.board.is_partial else ""
        return (
            f"{correct}; fast_1 {measures.fast(1):.1%}{mark} and mean speed-up {GEOMETRIC_MEAN.text(measures)}{mark} "
            f"against {self.board.conditions.baseline}"
        )

    @property
    def all_measures(self) -> list[Measure]:
        measures, mark = self.measures, self.partial_mark
        found = [Measure(each.label, each.term, each.text(measures)) for each in (COVERAGE, CORRECTNESS)]
        found += [Measure(f"pass@{k}", "pass@k", f"{share:.1%}") for k, share in self.pass_at_k.items()]
        if not self.has_baseline:
            return found
        figures = [*fast_figures(self.board), GEOMETRIC_MEAN]
        found += [Measure(each.label + mark, each.term, each.text(measures)) for each in figures]
        of_correct = measures.geometric_mean_of_correct
        return [
            *found,
            Measure("Its 95% interval", "", interval_in_words(measures) or "–"),
            Measure(
                f"Geometric mean of the correct kernels{mark}", "", format_ratio(of_correct) if of_correct else "–"
            ),
        ]


def _is_retracted(sample: Sample) -> bool:
    return "retracted" in sample.run.warnings
