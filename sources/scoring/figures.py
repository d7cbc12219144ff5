"""Scores as the rows of a table, and as JSON."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from runs.display.formatting import format_ratio
from sources.evaluations.fast_p import THRESHOLDS, fast_name, partial_mark
from sources.evaluations.pass_at_k import ks_up_to
from sources.leaderboards.measures import LEAST_SPEED_UP
from sources.scoring.scores import Score

ABOUT_MEANS = (
    "KernelBench's geometric mean speed-up is of the correct kernels alone, so leaving a slow problem out raises it. "
    "The mean of all problems is the leaderboards' geometric mean, which that cannot raise: a kernel that is missing, "
    f"wrong, flagged by KernelBench as too fast, or slower than {LEAST_SPEED_UP:g}× counts as {LEAST_SPEED_UP:g}×."
)
MEANS_IN_BRIEF = (
    "The geometric mean speed-up is of the correct kernels alone. The mean of all problems is geometric too, and "
    f"counts a missing, wrong or very slow kernel as {LEAST_SPEED_UP:g}×."
)
ABOUT_PASS_AT_K = (
    "pass@k is the chance that at least one of k samples is correct, estimated from all of a problem's samples. "
    "A problem that is missing, or has fewer than k samples, counts as unsolved."
)


class Figure(NamedTuple):
    value: float | None
    text: str


class Measure(NamedTuple):
    # Its column in a data file.
    key: str
    label: str
    # One for each score.
    figures: list[Figure]

    @property
    def texts(self) -> list[str]:
        return [figure.text for figure in self.figures]


def measures_of(scores: Sequence[Score]) -> list[Measure]:
    mark = partial_mark(any(score.is_partial for score in scores))

    def measure(key: str, label: str, figure_of: Callable[[Score], Figure]) -> Measure:
        return Measure(key, label, [figure_of(score) for score in scores])

    def fast(p: float) -> Measure:
        return measure(fast_name(p), fast_name(p) + mark, lambda score: _share(score.faster_than(p), score.compared))

    def pass_at(k: int) -> Measure:
        return measure(f"pass@{k}", f"pass@{k}", lambda score: _percent(score.pass_at(k)))

    return [
        measure("compile_rate", "Compiled", lambda score: _share(score.compiled, score.problems)),
        measure("correctness_rate", "Correct", lambda score: _share(score.correct, score.problems)),
        *map(fast, THRESHOLDS),
        measure("geometric_mean_speed_up", f"Geometric mean speed-up{mark}", lambda s: _ratio(s.geometric_mean)),
        measure("geometric_mean_of_all", f"Mean of all problems{mark}", lambda score: _ratio(score.mean_of_all)),
        *map(pass_at, ks_up_to(max(score.most_samples for score in scores))),
        measure("most_samples", "Samples of a problem", _samples),
    ]


def _share(count: int, total: int) -> Figure:
    return Figure(count / total, f"{count / total:.1%} ({count}/{total})") if total else Figure(None, "–")


def _percent(share: float | None) -> Figure:
    return Figure(share, "–" if share is None else f"{share:.1%}")


def _ratio(ratio: float | None) -> Figure:
    return Figure(ratio, format_ratio(ratio) if ratio else "–")


def _samples(score: Score) -> Figure:
    fewest, most = min((tally.samples for tally in score.tallies), default=0), score.most_samples
    return Figure(most, f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}")


def score_json(score: Score) -> dict[str, Any]:
    return {
        "problems": score.problems,
        "compiled": score.compiled,
        "correct": score.correct,
        "with_baseline": score.compared,
        "is_partial": score.is_partial,
        "compile_rate": score.compile_rate,
        "correctness_rate": score.correctness_rate,
        "fast_p": {f"{p:g}": score.fast(p) for p in THRESHOLDS},
        "fast_p_range": {f"{p:g}": score.fast_of_all(p) for p in THRESHOLDS} if score.problems else None,
        "geometric_mean_speed_up": score.geometric_mean,
        "geometric_mean_of_all": score.mean_of_all,
        "pass_at_k": {str(k): score.pass_at(k) for k in ks_up_to(score.most_samples)},
    }
