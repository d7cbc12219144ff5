"""What upstream's history says about a problem's number: its names, and the days on which it became other work."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from sources.readers.kernelbench.timings import problem_named

# Frozen, like all that follows. Version 0.1 gave new inputs to the problems of levels 1 to 3, most of them far larger.
RESIZED_AT = datetime(2025, 7, 21, 22, 53, 40, tzinfo=UTC)
_RESIZED_LEVELS = (1, 2, 3)
# By level and number, as they reached upstream's main branch.
_EDITED_AT = {
    (1, 100): datetime(2025, 1, 10, 20, 15, 42, tzinfo=UTC),
    (2, 44): datetime(2025, 1, 10, 20, 18, 57, tzinfo=UTC),
    (1, 92): datetime(2025, 12, 24, 17, 2, 20, tzinfo=UTC),
    (1, 97): datetime(2026, 1, 2, 18, 12, 29, tzinfo=UTC),
    (1, 12): datetime(2026, 1, 20, 5, 15, 41, tzinfo=UTC),
}
# The problems whose numbers went to others at the resizing.
FORMER_TITLES = {
    (1, 50): "Product reduction over a dimension",
    (1, 97): "CosineSimilarityLoss",
    (2, 27): "Conv3d HardSwish ReLU Softmax Mean",
    (2, 41): "Gemm BatchNorm GELU GroupNorm Mean ReLU",
    (2, 45): "Gemm Sigmoid Sum LogSumExp",
    (2, 58): "ConvTranspose3d LogSumExp HardSwish Subtract Clamp Max",
    (2, 66): "Matmul Dropout Mean Softmax",
}
_MISSPELT = {"ltsm": "lstm", "birectional": "bidirectional"}


def name_key(title: str) -> str:
    """The same for a name that is only respelled: in case, in marks, or by a typo that upstream has mended."""
    key = re.sub(r"[\W_]+", "", title.casefold())
    for wrong, right in _MISSPELT.items():
        key = key.replace(wrong, right)
    return key


def is_another_problem(level: int, number: int, title: str, catalogs_title: str | None) -> bool:
    usual = catalogs_title or _titles().get((level, number))
    return usual is not None and name_key(title) != name_key(usual)


def is_from_before_resizing(level: int, number: int, title: str) -> bool:
    former = FORMER_TITLES.get((level, number))
    return former is not None and name_key(title) == name_key(former)


def next_change(level: int, number: int, run_at: datetime) -> datetime | None:
    """When the revision that upstream had at that time was replaced."""
    changes = (RESIZED_AT if level in _RESIZED_LEVELS else None, _EDITED_AT.get((level, number)))
    return min((at for at in changes if at and at > run_at), default=None)


@cache
def _titles() -> dict[tuple[int, int], str]:
    lines = files(__package__).joinpath("problems.txt").read_text().splitlines()
    problems = (problem_named(*line.split("/")) for line in lines if not line.startswith("#"))
    return {(problem.level, problem.number): problem.title for problem in problems}
