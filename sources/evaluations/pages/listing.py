"""The list of evaluations."""

from collections.abc import Sequence
from typing import NamedTuple

from runs.catalog_facts import until_next_write
from runs.models import Run
from sources.evaluations.headings import Heading, headings
from sources.evaluations.pages.scored import places_of
from sources.evaluations.published import first_two_samples
from sources.leaderboards.boards import Entry
from sources.leaderboards.finding import kernelbench_boards
from sources.leaderboards.shown import ShownBoard


class Listed(NamedTuple):
    heading: Heading
    # The board whose figures its page shows.
    shown_board: ShownBoard
    entry: Entry


@until_next_write
def listed_headings(level: int | None = None) -> list[Heading]:
    """Of the evaluations that are on a leaderboard, the newest first."""
    return headings(first_two_samples(Run.objects.listed()), level)


def listed_rows(listed: Sequence[Heading]) -> list[Listed]:
    """For some of `listed_headings`."""
    contests = {(heading.identity.level, heading.identity.device) for heading in listed}
    boards = [board for level, device in sorted(contests) for board in kernelbench_boards(level, device)]
    shown = {each.whole.get_absolute_url(): each for each in ShownBoard.each(boards)}
    rows = []
    for heading in listed:
        # It has none if its runs were retracted since it was listed.
        for board, entry in places_of(heading.slug, boards)[:1]:
            rows.append(Listed(heading, shown[board.get_absolute_url()], entry))
    return rows
