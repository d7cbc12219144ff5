"""Which of an entry's measures a board shows, in which order, and in which words."""

from collections.abc import Callable
from typing import NamedTuple

from runs.display.formatting import format_ratio
from sources.evaluations.fast_p import fast_name
from sources.leaderboards.boards import BY_CORRECTNESS_FIRST, BY_FAST_1, Board
from sources.leaderboards.measures import LEAST_SPEED_UP, Measures


class Figure(NamedTuple):
    # Its name in a file.
    key: str
    label: str
    # The glossary's word for it.
    term: str
    read: Callable[[Measures], float | None]
    in_words: Callable[[float], str] = "{:.1%}".format
    needs_baseline: bool = False

    def heading(self, board: Board) -> str:
        return f"{self.label} (partial)" if self.needs_baseline and board.is_partial else self.label

    def text(self, measures: Measures) -> str:
        value = self.read(measures)
        return "–" if value is None else self.in_words(value)


def fast_figure(p: float) -> Figure:
    return Figure(fast_name(p), fast_name(p), "fast_p", lambda measures: measures.fast(p), needs_baseline=True)


GEOMETRIC_MEAN = Figure(
    "geometric_mean",
    "Mean speed-up",
    "mean speed-up",
    lambda measures: measures.geometric_mean,
    format_ratio,
    needs_baseline=True,
)
CORRECTNESS = Figure("correctness", "Correct", "correctness", lambda measures: measures.correctness)
COVERAGE = Figure("coverage", "Coverage", "coverage", lambda measures: measures.coverage)


def partial_in_words(board: Board) -> str:
    """What the gaps in its baseline do to its figures."""
    if any(problem.counts_without_baseline for problem in board.problems):
        return (
            f"The submitter chose which problems to time, so one without a baseline counts as {LEAST_SPEED_UP:g}×. "
            "The mean speed-up and fast_p may be too low."
        )
    return "The mean speed-up covers only the cases that have a baseline, and fast_p may be too low."


def main_figures(board: Board) -> list[Figure]:
    """Those that rank, in their order, and then the coverage."""
    if not board.problems_with_baseline:
        return [CORRECTNESS, COVERAGE]
    if board.rule == BY_CORRECTNESS_FIRST:
        return [CORRECTNESS, fast_figure(1), GEOMETRIC_MEAN, COVERAGE]
    first = [fast_figure(1)] if board.rule == BY_FAST_1 else []
    return [*first, GEOMETRIC_MEAN, CORRECTNESS, COVERAGE]


def fast_figures(board: Board) -> list[Figure]:
    return [fast_figure(p) for p in board.rule.thresholds] if board.problems_with_baseline else []


def interval_in_words(measures: Measures) -> str:
    """Empty where there are too few problems for one."""
    if measures.interval is None:
        return ""
    low, high = map(format_ratio, measures.interval)
    return f"{low.removesuffix('×')}–{high}"
