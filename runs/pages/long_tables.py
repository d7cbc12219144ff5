"""Tables of one operation's or implementation's runs. No index holds those in any order but their dates'."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict

from kernelindex.lib.web.paging import values_in
from kernelindex.lib.web.tables import Column, Table
from kernelindex.lib.web.word_filter import WordFilter, date
from runs.models import Run
from runs.pages.columns import OBSERVED
from runs.pages.run_table import RunTable

MOST_SORTED_UNASKED = 2500
MOST_OFFERED_SORTED = 20_000


def table_by_workload(
    request: HttpRequest, stem: str, runs: QuerySet[Run], count: int, columns: Sequence[Column], words: WordFilter
) -> Table:
    """Sorting reads every row. So a long table opens with its newest runs, and a very long one offers no other order.

    A download, or an address that names an order, gets it at any size. `count` may stop past MOST_OFFERED_SORTED.
    """
    if count <= MOST_SORTED_UNASKED:
        return RunTable(request, stem, runs, columns, "workload", words)
    if OBSERVED not in columns:
        columns = [*columns, replace(OBSERVED, is_last_in_files=True)]
    matchers = [*words.matchers, date("observed_at")]
    if "format" in request.GET or not _is_by_date(request.GET):
        return RunTable(request, stem, runs, columns, "workload", WordFilter(matchers))
    if count <= MOST_OFFERED_SORTED:
        return RunTable(request, stem, runs, columns, "-observed", WordFilter(matchers))
    columns = [column if column.key == OBSERVED.key else replace(column, sort="") for column in columns]
    return RunTable(request, stem, runs, columns, "-observed", WordFilter(matchers, length=lambda: sys.maxsize))


def _is_by_date(asked: QueryDict) -> bool:
    if sort := asked.get("sort"):
        return sort.removeprefix("-") == OBSERVED.key
    # A link from when the table opened by workload names no order. Its cursor has a workload beside the run's id.
    return len(values_in(asked.get("cursor", ""))) < 2
