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

MOST_SORTED_UNASKED = 2000
MOST_SORTED = 20_000


def table_by_workload(
    request: HttpRequest, stem: str, runs: QuerySet[Run], count: int, columns: Sequence[Column], words: WordFilter
) -> Table:
    """Sorting reads every row, so a long table opens with its newest runs, and a very long one has no other order."""
    if count <= MOST_SORTED_UNASKED:
        return Table(request, stem, runs, columns, "workload", words)
    if OBSERVED not in columns:
        columns = [*columns, replace(OBSERVED, is_last_in_files=True)]
    if count > MOST_SORTED:
        columns = [column if column.key == OBSERVED.key else replace(column, sort="") for column in columns]
    # A caller need not count past MOST_SORTED.
    length = count if count <= MOST_SORTED else sys.maxsize
    words = WordFilter([*words.matchers, date("observed_at")], lambda: length)
    return Table(request, stem, runs, columns, "-observed", words)
