"""The leaderboards that the catalog has. A suite's boards are worked out once after each write."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from runs.catalog_facts import until_next_write
from runs.models import CatalogState
from sources.leaderboards.boards import Board, Suite
from sources.leaderboards.suites import flashinfer, gpu_mode, kernelbench

# Each takes the slug of a GPU, or "" for all of them.
_BOARDS_OF: dict[Suite, Callable[[str], list[Board]]] = {
    **{suite: partial(kernelbench.boards, level) for level, suite in kernelbench.SUITES.items()},
    flashinfer.SUITE: flashinfer.boards,
    gpu_mode.SUITE: gpu_mode.boards,
}
SUITES = list(_BOARDS_OF)
# Of one suite. Each takes about 400 bytes.
_MOST_RESULTS_KEPT = 50_000
_SAMPLE = "This site has only a sample of each source's results, so these are not the whole suite's standings."


def all_boards(suite: str = "") -> list[Board]:
    """`suite` narrows them. It is a slug, or its first words: `kernelbench` means every level."""
    chosen = [each for each in SUITES if not suite or f"{each.slug}-".startswith(f"{suite}-")]
    return [board for each in chosen for board in _boards(each)]


def find_board(suite: str, gpu: str, conditions: str) -> Board | None:
    boards = [board for each in SUITES if each.slug == suite and gpu for board in _boards(each, gpu)]
    board = next((board for board in boards if board.conditions.slug == conditions), None)
    if board and (caution := sample_caution()):
        return replace(board, notes=[caution, *board.notes])
    return board


def sample_caution() -> str:
    """Empty unless the catalog is the starter, whose few runs would pass for standings."""
    return _SAMPLE if CatalogState.objects.filter(sample_size__gt=0).exists() else ""


def kernelbench_boards(level: int, gpu: str = "") -> list[Board]:
    """`gpu` is a device's slug."""
    return _boards(kernelbench.SUITES[level], gpu)


def _boards(suite: Suite, gpu: str = "") -> list[Board]:
    boards = _kept_boards(suite)
    if boards is None:
        boards = _BOARDS_OF[suite](gpu)
    return sorted((board for board in boards if gpu in ("", board.device.slug)), key=_order)


@until_next_write
def _kept_boards(suite: Suite) -> list[Board] | None:
    """None for a suite that is too large to keep. Then each request loads the runs of the GPU that it needs."""
    boards = _BOARDS_OF[suite]("")
    results = sum(len(each) for board in boards for entrant in board.entrants for each in entrant.results.values())
    return boards if results <= _MOST_RESULTS_KEPT else None


def _order(board: Board) -> tuple[str, str, str]:
    return board.device.name, board.conditions.machine, board.conditions.slug
