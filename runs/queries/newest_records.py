"""A few of the newest records, chosen so that one large import does not fill the list."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import OuterRef, Subquery

from runs.catalog_facts import until_next_write
from runs.models import OperationTerm, Run, Term

RECORDS_ON_HOME_PAGE = 8
_OPERATIONS_READ = 500


class NewRecord(NamedTuple):
    run: Run
    # Over the next run of its group, if it is ahead of one.
    lead: float | None


@until_next_write
def newest_records(count: int) -> list[NewRecord]:
    """The newest holder of each of `count` operations, which the sources fill in turn."""
    # A run's id begins with its date, and runs have an index by operation and id.
    holders = Run.objects.holders().filter(operation=OuterRef("operation"))
    newest = Subquery(holders.order_by("-id").values("id")[:1])
    chosen = OperationTerm.objects.filter(id__in=_in_turn_by_source(count)).values(newest=newest)
    runner_up = Run.objects.filter(group=OuterRef("group"), position=2, rank__isnull=False, doubt_codes="")
    runs: Any = Run.objects.filter(id__in=chosen).annotate(next_figure=Subquery(runner_up.values("figure")[:1]))
    return [
        NewRecord(run, run.speed_up_over(run.next_figure) if run.position == 1 else None)
        for run in runs.for_lists().order_by("-holder_since", "-id")
    ]


def _in_turn_by_source(count: int) -> list[int]:
    """Index rows, each of another operation: every source's newest, then every source's second newest, and so on."""
    rows = OperationTerm.objects.filter(term__in=Term.objects.filter(kind="source").values("text"))
    newest_first = rows.order_by("-last_observed_at", "-runs", "operation")[:_OPERATIONS_READ]
    turns: Counter[str] = Counter()
    first_rows: dict[str, tuple[int, int]] = {}
    for row_id, source, operation in newest_first.values_list("id", "term", "operation"):
        if operation not in first_rows:
            turns[source] += 1
            first_rows[operation] = (turns[source], row_id)
    return [row_id for _, row_id in sorted(first_rows.values(), key=lambda pair: pair[0])[:count]]
