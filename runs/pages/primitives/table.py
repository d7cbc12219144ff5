"""A primitive's table by shape, and its files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest

from kernelindex.lib.web.paging import Page
from kernelindex.lib.web.tables import Column, Format, Table, address_column
from runs.display import warnings
from runs.display.formatting import format_latency
from runs.display.methods import Method, method_key, methods_of
from runs.display.roofline import format_share
from runs.models import FastestKnown, Run
from runs.models.fastest_known import FastestKnownQuerySet
from runs.pages.columns import RATIO
from runs.queries.primitives.groups import Ranking, add_methods, rankings_of
from runs.queries.primitives.narrowing import Shapes
from runs.queries.primitives.shapes import SHAPES_PER_PAGE, WORDS, load_runs, opening_page, sortable
from runs.vocabulary.primitives import Primitive

_MOST_METHODS = 3
_MOST_GROUPS = 4
_MOST_RUNS = 4
_TABLE_PARAMETERS = {"leader", "filter", "sort", "cursor"}
_NO_ROWS = FastestKnown.objects.none()


def _of_roofline(read: Callable[[Any], Any]) -> Callable[[FastestKnown], Any]:
    return lambda row: read(row.best.roofline) if row.best.roofline else None


def _of_runner_up(read: Callable[[Run], Any]) -> Callable[[FastestKnown], Any]:
    return lambda row: read(row.runner_up) if row.runner_up else None


def _axis(name: str) -> Column:
    return Column(name, "", lambda row: row.case.axes[name])


_SHARE = Format(format_share, in_file=lambda share: round(share, 6), sorts_largest_first=True)
_LEAD = replace(RATIO, sorts_largest_first=True)
_SHAPE = Column("shape", "Shape", "case.shape_label", sort="sort_key")
_COLUMNS = [
    Column("gpu", "", "device_id", printed_as="GPU"),
    Column("dtype", "", "dtype", printed_as="Dtype"),
    Column("pass", "", "pass_name", printed_as="Pass"),
    Column("variant", "", "variant", printed_as="Variant"),
    Column("maker", "", "maker", printed_as="Maker"),
    Column("implementation", "", "best.implementation.title"),
    Column("latency_ns", "Fastest known", "latency_ns", Format(format_latency), sort="latency_ns"),
    Column("lead", "Lead", "lead", _LEAD, sort="lead_ratio", may_be_unknown=True, is_wide=True),
    Column("floor_share", "Share of floor", "floor_share", _SHARE, sort="floor_share", may_be_unknown=True),
    Column("floor_ns", "", _of_roofline(lambda roofline: round(roofline.floor.ns))),
    Column("bound", "", "bound"),
    Column("fits_cache", "", "fits_cache"),
    Column("flops_per_second", "", _of_roofline(lambda roofline: round(roofline.flops_per_second))),
    Column("bytes_per_second", "", _of_roofline(lambda roofline: round(roofline.bytes_per_second))),
    Column("peak_memory_bytes", "", "best.peak_memory_bytes"),
    Column("warnings", "", lambda row: warnings.warnings_in_words(row.best), printed_as="Warnings"),
    Column("run", "", lambda row: str(row.best_id)),
    Column("comparison_key", "", "best.group_id"),
    Column("runner_up_maker", "", "runner_up_maker"),
    Column("runner_up_latency_ns", "", "runner_up_ns"),
    Column("runner_up_peak_memory_bytes", "", _of_runner_up(lambda run: run.peak_memory_bytes)),
    Column("runner_up_warnings", "", _of_runner_up(warnings.warnings_in_words)),
    Column("runner_up_run", "", _of_runner_up(lambda run: str(run.id))),
    Column("runner_up_comparison_key", "", _of_runner_up(lambda run: run.group_id)),
    Column("source", "", "best.source_id"),
    Column("licence", "", "best.source.licence", prefetch="best__source"),
    Column("credit", "", "best.source.credit", prefetch="best__source"),
    address_column(FastestKnown.get_absolute_url),
]


class _ShapesTable(Table):
    def page(self, size: int, cursor: str | None) -> Page[Any]:
        """The site's page shows whole rankings, and takes the best runs from those."""
        page = super().page(size, cursor)
        if "format" in self.request.GET:
            load_runs(page.rows)
        return page


def shapes_table(request: HttpRequest, primitive: Primitive, rows: FastestKnownQuerySet) -> Table:
    leader = request.GET.get("leader", "").strip()
    return _table(request, primitive, sortable(rows, leader), leader)


def _table(request: HttpRequest, primitive: Primitive, rows: QuerySet[FastestKnown], leader: str = "") -> Table:
    return _ShapesTable(
        request,
        file_stem=primitive.slug,
        rows=rows,
        columns=[_SHAPE, *map(_axis, primitive.axes), *_COLUMNS],
        default_sort="shape",
        word_filter=WORDS,
        unique="sort_key",
        other_filters={"leader": f"led by {leader}"} if leader else {},
        fragment="shapes",
        size=SHAPES_PER_PAGE,
    )


def table_on_page(request: HttpRequest, shapes: Shapes) -> Table:
    if shapes.axes or _TABLE_PARAMETERS & request.GET.keys():
        return shapes_table(request, shapes.primitive, shapes.rows())
    # Building the general query takes longer than running it, so this table is given its page and no rows to query.
    table = _table(request, shapes.primitive, _NO_ROWS)
    table.shown = opening_page(shapes.selection)
    return table


class Place(NamedTuple):
    """A run in a cell."""

    run: Run
    # Its maker, or its title where the maker has another run there.
    name: str
    # Without those that its whole column has.
    warnings: list[warnings.RunWarning]


class ShapeRow(NamedTuple):
    fastest: FastestKnown
    # For each method, the groups that were timed by it.
    cells: list[list[list[Place]]]
    # Groups that there is no room for.
    has_more: bool


@dataclass(frozen=True)
class SideBySide:
    """A page of the table, with a column for each way of timing."""

    methods: list[Method]
    rows: list[ShapeRow]

    @property
    def has_memory(self) -> bool:
        return any(row.fastest.best.peak_memory_bytes for row in self.rows)

    @property
    def has_shared_cells(self) -> bool:
        return any(len(cell) > 1 for row in self.rows for cell in row.cells)


def side_by_side(page: list[FastestKnown]) -> SideBySide:
    rankings = rankings_of(page, _MOST_GROUPS, _MOST_RUNS, is_brief=True)
    every_ranking = [ranking for each in rankings.values() for ranking in each]
    methods = methods_of(every_ranking, _MOST_METHODS, complete=add_methods)
    runs = {run.id: run for ranking in every_ranking for run in ranking}
    rows = []
    for row in page:
        # Where runs that may not lead have pushed it out of its ranking, it takes a query.
        row.best = runs.get(row.best_id) or row.best
        cells = [
            [_places(ranking, method) for ranking in rankings[row.id] if method_key(ranking[0]) == key]
            for key, method in methods.items()
        ]
        rows.append(ShapeRow(row, cells, has_more=row.group_count > sum(map(len, cells))))
    return SideBySide(list(methods.values()), rows)


def _places(ranking: Ranking, method: Method) -> list[Place]:
    makers = [run.implementation.credited_maker for run in ranking]
    return [
        Place(
            run,
            name=run.implementation.title if makers.count(maker) > 1 else maker,
            warnings=[each for each in warnings.warnings_of(run) if each not in method.caveats],
        )
        for run, maker in zip(ranking, makers, strict=True)
    ]
