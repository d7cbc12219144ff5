from dataclasses import replace

from kernelindex.lib.web.paging import Page
from kernelindex.lib.web.tables import Table
from runs.models import Run
from runs.queries.run_loading import load_for_lists


class RunTable(Table):
    """Picks a page's runs first, and then loads what they show by a prepared query."""

    def page(self, size: int, cursor: str | None) -> Page[Run]:
        # A cursor is made of the last row's sorted values. Those that are in other tables come with the keys.
        sorted_by = [column.sort for column in self.columns if column.sort and "__" not in column.sort]
        picked = Table.page(replace(self, rows=self.rows.only("id", *sorted_by)), size, cursor)
        return replace(picked, rows=load_for_lists(run.id for run in picked.rows))
