"""Tables of one operation's or implementation's runs. No index holds those in any order but their dates'."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet
from django.http import HttpRequest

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
    is_by_date = request.GET.get("sort", "").removeprefix("-") in ("", OBSERVED.key)
    if "format" in request.GET or not is_by_date:
        return RunTable(request, stem, runs, columns, "workload", WordFilter(matchers))
    if count <= MOST_OFFERED_SORTED:
        return RunTable(request, stem, runs, columns, "-observed", WordFilter(matchers))
    columns = [column if column.key == OBSERVED.key else replace(column, sort="") for column in columns]
    return RunTable(request, stem, runs, columns, "-observed", WordFilter(matchers, length=lambda: sys.maxsize))
