"""The problems of a scoring whose check passes an answer that skips the work."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from runs.vocabulary.weak_problems import Weakness, weaknesses_of
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES
from sources.readers.kernelbench.own_files.problems import is_another_problem
from sources.scoring.baselines import Baseline
from sources.scoring.scores import Row, Score, score_of


class WeakProblem(NamedTuple):
    problem: int
    name: str
    weaknesses: Sequence[Weakness]

    def to_json(self) -> dict[str, Any]:
        return {"problem": self.problem, "name": self.name, "weaknesses": [asdict(each) for each in self.weaknesses]}


def weaknesses_by_problem(level: int, baseline: Baseline, dtype: str) -> dict[int, tuple[Weakness, ...]]:
    """They are known of today's problems only, and a baseline's names are the one sign of other problems."""
    if baseline.is_from_before_resizing(level):
        return {}
    titles = {number: reference.title for number, reference in baseline.references.items()}
    return {
        number: weaknesses_of(level, number, dtype)
        for number in range(1, LEVEL_SIZES[level] + 1)
        if number not in titles or not is_another_problem(level, number, titles[number], None)
    }


def score_without_weak(rows: Sequence[Row]) -> Score | None:
    """None if there is no weak problem to leave out."""
    sound = [row for row in rows if not row.weaknesses]
    return score_of(sound) if len(sound) < len(rows) else None
