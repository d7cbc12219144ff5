"""Each leader of a selection, with a shape that shows its code."""

from collections.abc import Sequence
from typing import NamedTuple

from runs.models import FastestKnown
from runs.models.fastest_known import sizes_in
from runs.queries.fastest_known import Selection, with_runs_by_id
from runs.search.finding.tallied_leaders import Leader


class Lead(NamedTuple):
    leader: Leader
    # With its runs.
    example: FastestKnown


def examples_of(leaders: Sequence[Leader], selection: Selection) -> list[Lead]:
    """An import may have changed the selection since its leaders were counted."""
    ids = [selection.id_of(sizes_in(each.example_sort_key)) for each in leaders]
    found = {row.maker: row for row in with_runs_by_id(ids)}
    return [Lead(leader, found[leader.maker]) for leader in leaders if leader.maker in found]
