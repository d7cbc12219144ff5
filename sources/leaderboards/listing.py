"""The list of boards, by suite."""

from collections.abc import Sequence
from typing import NamedTuple

from runs.models import Device
from runs.queries.device_names import devices_named
from sources.leaderboards import finding
from sources.leaderboards.boards import Board, Suite

# By a source's slug: the `suite` that chooses its boards.
SUITES_OF_SOURCE = {
    **dict.fromkeys(("kernelbench", "kernelbench-eval", "kernelbench-timing"), "kernelbench"),
    "flashinfer": "flashinfer",
    "gpumode-kernelbot": "gpu-mode",
}


class Shelf(NamedTuple):
    """Some or all of a suite's boards."""

    suite: Suite
    boards: Sequence[Board]
    total: int

    @property
    def shared_conditions(self) -> dict[str, str]:
        """Those that all its boards have, which the list says once."""
        first, *others = map(conditions_of, self.boards)
        return {name: text for name, text in first.items() if all(other[name] == text for other in others)}

    def own_conditions(self, board: Board) -> dict[str, str]:
        """Those that tell its boards apart."""
        shared = self.shared_conditions
        return {name: text for name, text in conditions_of(board).items() if name not in shared}


def conditions_of(board: Board) -> dict[str, str]:
    conditions = board.conditions
    return {
        "precision": conditions.precision,
        "baseline": conditions.baseline or "none",
        "problems": conditions.revision,
    }


def board_paths() -> list[str]:
    """Only a suite's runs tell which boards it has, so this works them out. The boards' pages then find them kept."""
    return [board.get_absolute_url() for board in finding.all_boards()]


def on_gpu(boards: Sequence[Board], gpu: str) -> list[Board]:
    """`gpu` is a slug or a name, or "" for all of them."""
    if not gpu:
        return list(boards)
    devices = devices_named(gpu, Device.objects.all())
    return [board for board in boards if board.device in devices]


def shelves(boards: Sequence[Board], most: int) -> list[Shelf]:
    """A suite with more than `most` boards keeps those with the most entries, in the order that they had."""
    by_suite: dict[Suite, list[Board]] = {}
    for board in boards:
        by_suite.setdefault(board.suite, []).append(board)
    return [Shelf(suite, _largest(own, most), len(own)) for suite, own in by_suite.items()]


def _largest(boards: Sequence[Board], most: int) -> list[Board]:
    places = sorted(range(len(boards)), key=lambda place: -len(boards[place].entrants))[:most]
    return [boards[place] for place in sorted(places)]
