"""The catalog's leaderboards of a level, to be shown near a visitor's evaluations and never ranked with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q

from kernelindex.lib.web.links import path_to
from runs.catalog_facts import until_next_write
from runs.models import Run
from runs.vocabulary.gpus import hardware_named, model_key
from sources.evaluations.problems import problem_numbers
from sources.kit.pytorch import CANDIDATE_INTERFACE
from sources.leaderboards import finding
from sources.leaderboards.boards import Board, Entry
from sources.scoring.report import Report

_MOST_BOARDS = 3
_MOST_ENTRIES = 5


@dataclass(frozen=True)
class CatalogEntries:
    level: int
    board: Board
    # Whether any of the visitor's evaluations has the board's GPU, and whether one of those has its precision too.
    has_same_gpu: bool
    has_same_precision: bool

    @property
    def entries(self) -> list[Entry]:
        return self.board.entries[:_MOST_ENTRIES]

    @property
    def conditions(self) -> str:
        own = self.board.conditions
        baseline = f"against {own.baseline}" if own.baseline else "without a baseline"
        machine = f" at {own.machine}" if own.machine else ""
        measured = f"Measured in {own.precision}{machine}, {baseline}. Problems: {own.revision}."
        if self.board.is_partial:
            timed, problems = self.board.problems_with_baseline, len(self.board.problems)
            return f"{measured} Only {timed} of {problems} have a baseline, so fast_1 and the mean are partial."
        return measured

    @property
    def caution(self) -> str:
        if not self.has_same_gpu:
            return "Your files do not name this GPU, so these figures do not compare with yours."
        if not self.has_same_precision:
            return "This is your GPU, but you stated another precision or none, so do not compare these with yours."
        return "This is your GPU and precision. The figures compare only if the baseline and revision are yours too."

    def to_json(self) -> dict[str, Any]:
        board, own = self.board, self.board.conditions
        conditions = {"precision": own.precision, "baseline": own.baseline, "revision": own.revision}
        return {
            "level": self.level,
            "path": board.get_absolute_url(),
            "conditions": {"gpu": board.device.name, **conditions, "machine": own.machine},
            "problems": len(board.problems),
            "with_baseline": board.problems_with_baseline,
            "caution": self.caution,
            "sources": [source.slug for source in board.sources],
            "entry_count": len(board.entrants),
            "entries": [
                {
                    "rank": entry.rank,
                    "name": entry.entrant.name,
                    "path": path_to("evaluation", entry.entrant.evaluation) if entry.entrant.evaluation else None,
                    "correctness_rate": entry.measures.correctness,
                    "fast_1": entry.measures.fast(1) if board.problems_with_baseline else None,
                    "geometric_mean_of_all": entry.measures.geometric_mean,
                }
                for entry in self.entries
            ],
        }


def catalog_entries(level: int, reports: Sequence[Report]) -> list[CatalogEntries]:
    """The boards of the reports' GPUs, or else those of one other."""
    found: list[CatalogEntries] = []
    precisions = {
        slug: [report.dtype for report in reports if report.gpu_keys == {model_key(hardware_named(name))}]
        for slug, name in _busiest_gpus(level)
    }
    own_first = sorted(precisions, key=lambda gpu: not precisions[gpu])
    for gpu in own_first[:_MOST_BOARDS]:
        if found and not precisions[gpu]:
            break
        for board in finding.kernelbench_boards(level, gpu):
            has_same_precision = board.conditions.precision in precisions[gpu]
            found.append(CatalogEntries(level, board, bool(precisions[gpu]), has_same_precision))
    return sorted(found, key=_nearness, reverse=True)[:_MOST_BOARDS]


@until_next_write
def _busiest_gpus(level: int) -> list[tuple[str, str]]:
    """The slug and name of each that has runs of the level's problems, those with most evaluated kernels first."""
    runs = Run.objects.listed().filter(operation__in=list(problem_numbers(level)))
    kernels = Count("id", filter=Q(implementation__interface=CANDIDATE_INTERFACE))
    counted = runs.values_list("device_id", "device__name").annotate(kernels=kernels)
    return [(slug, name) for slug, name, _ in counted.order_by("-kernels", "device_id")]


def _nearness(each: CatalogEntries) -> tuple[bool, bool, int]:
    evaluations = sum(bool(entrant.evaluation) for entrant in each.board.entrants)
    return each.has_same_gpu, each.has_same_precision, evaluations
