"""Each leader of a selection, with a shape that shows its code."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelindex.lib.db.prepared import PreparedLookup
from runs.display import warnings
from runs.models import FastestKnown
from runs.models.fastest_known import sizes_in
from runs.queries.fastest_known import Selection
from runs.search.finding.tallied_leaders import TalliedLeader

_OF_BEST = ("latency_ns", "evidence", "peak_memory_bytes", "operation__history_json", *warnings.COLUMNS)
_COLUMNS = (
    *("case_key", "device", "maker", "latency_ns", "runner_up_maker", "runner_up_ns", "runner_up__peak_memory_bytes"),
    *(f"best__{name}" for name in _OF_BEST),
    *(f"best__implementation__{name}" for name in ("slug", "title", "owner")),
)
_EXAMPLES = PreparedLookup(
    lambda ids: (
        FastestKnown.objects.filter(id__in=ids)
        .select_related("best__operation", "best__implementation", "runner_up")
        .only(*_COLUMNS)
    ),
    int,
)


class Lead(NamedTuple):
    leader: TalliedLeader
    # With only _COLUMNS.
    example: FastestKnown


def examples_of(leaders: Sequence[TalliedLeader], selection: Selection) -> list[Lead]:
    """An import may have changed the selection since its leaders were counted."""
    ids = [selection.id_of(sizes_in(each.example_sort_key)) for each in leaders]
    found = {row.maker: row for row in _EXAMPLES(ids)}
    return [Lead(leader, found[leader.maker]) for leader in leaders if leader.maker in found]
