"""Where evaluations of one level, under the same conditions, disagree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from runs.vocabulary.weak_problems import Weakness
from sources.scoring.report import Line, Report
from sources.scoring.scores import Row

# Each file has one timing of a kernel, to three digits, so a small gap says little.
MATERIAL_RATIO = 1.25


@dataclass(frozen=True)
class Outcomes:
    """What became of one problem, in the order of the evaluations."""

    rows: Sequence[Row]
    lines: Sequence[Line]

    @property
    def problem(self) -> int:
        return self.rows[0].problem

    @property
    def name(self) -> str:
        return self.lines[0].name

    @property
    def weaknesses(self) -> Sequence[Weakness]:
        return self.rows[0].weaknesses

    @property
    def solvers(self) -> int:
        return sum(row.is_correct for row in self.rows)

    @property
    def spread(self) -> float | None:
        """The slowest correct kernel's time over the fastest's. It needs no baseline."""
        times = [row.runtime_ms for row in self.rows if row.runtime_ms]
        return max(times) / min(times) if len(times) > 1 else None

    @property
    def differs_in(self) -> list[str]:
        kinds = {"correctness": 0 < self.solvers < len(self.rows), "speed": (self.spread or 1) >= MATERIAL_RATIO}
        return [kind for kind, differs in kinds.items() if differs]

    def to_json(self, names: Sequence[str]) -> dict[str, Any]:
        results = [
            {"name": name, "status": line.status, "runtime_ms": line.runtime_ms, "speed_up": line.speed_up}
            for name, line in zip(names, self.lines, strict=True)
        ]
        about = {"problem": self.problem, "name": self.name, "differs_in": self.differs_in, "spread": self.spread}
        return about | {"results": results}


def outcomes_of(reports: Sequence[Report]) -> list[Outcomes]:
    """For every problem of their level."""
    rows = zip(*(report.rows for report in reports), strict=True)
    lines = zip(*(report.lines for report in reports), strict=True)
    return [Outcomes(*pair) for pair in zip(rows, lines, strict=True)]


def summary_of(outcomes: Sequence[Outcomes], names: Sequence[str]) -> list[tuple[str, int]]:
    """How many problems there are of each kind."""
    alone = [each for each in outcomes if each.solvers == 1]
    by_one = [
        (f"Solved only by {name}", sum(each.rows[place].is_correct for each in alone))
        for place, name in enumerate(names)
    ]
    by_all, by_none = ("both", "neither") if len(names) == 2 else (f"all {len(names)}", "none")
    by_some = [("Solved by several, but not all", sum(1 < each.solvers < len(names) for each in outcomes))]
    return [
        (f"Solved by {by_all}", sum(each.solvers == len(names) for each in outcomes)),
        *(by_some if len(names) > 2 else []),
        *by_one,
        (f"Solved by {by_none}", sum(each.solvers == 0 for each in outcomes)),
        (f"Times {MATERIAL_RATIO:g}× or more apart", sum("speed" in each.differs_in for each in outcomes)),
    ]
