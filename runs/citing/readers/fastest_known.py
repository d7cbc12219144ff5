"""A primitive's page: the runs of one shape, or the fastest known of many. The subject is the page's address."""

from collections.abc import Mapping, Sequence
from urllib.parse import parse_qsl

from kernelindex.lib.web.paging import BadParameter
from runs.citing.run_rows import (
    CUT_SHORT,
    RUN_COLUMNS,
    SHARE,
    credits_of,
    flags_of,
    grave_warnings,
    number_cell,
    row_of,
    share_cell,
)
from runs.citing.tables import MAX_ROWS, Cell, Column, Row, Table
from runs.display import facts
from runs.display.formatting import format_latency, format_ratio
from runs.display.selections import axes_words, choice_words
from runs.manifests.identity import DIGEST_PREFIX
from runs.models import FastestKnown, Run
from runs.models.fastest_known import selection_id, selection_url
from runs.queries.primitives.groups import Ranking, rankings_of
from runs.queries.primitives.narrowing import with_axes
from runs.queries.primitives.question import CHOICES, Question
from runs.vocabulary.primitives import PRIMITIVES, variant_label

ONE_SHAPE, MANY_SHAPES = "shape", "shapes"
_MOST_GROUPS = 20
_MOST_RUNS_OF_A_GROUP = MAX_ROWS // _MOST_GROUPS
_NO_RANK = "The fastest known is the lowest figure of any comparison group. It is no rank: groups differ in method."
_ONLY_THE_FIRST = f"Only the first {_MOST_RUNS_OF_A_GROUP} runs of the {_MOST_GROUPS} fastest groups are kept."
_COLUMNS_OF_SHAPES = [
    Column("latency_ns", "Fastest known"),
    Column("maker", "Maker", is_number=False),
    Column("implementation", ""),
    Column("lead", "Lead"),
    Column("runner_up_maker", "Runner-up", is_number=False),
    Column("runner_up_latency_ns", "Runner-up's time"),
    SHARE,
]


def read_one_shape(subject: str) -> Table | None:
    shapes, _ = _shapes_at(subject, most=2)
    if len(shapes) != 1:
        return None
    [shape] = shapes
    rankings = rankings_of([shape], _MOST_GROUPS, _MOST_RUNS_OF_A_GROUP)[shape.id]
    is_cut = shape.group_count > len(rankings) or any(runs[0].group.listed_count > len(runs) for runs in rankings)
    return Table(
        kind=ONE_SHAPE,
        subject=shape.get_absolute_url(),
        title=_title(shape, shape.case.axes),
        address=shape.get_absolute_url(),
        row_label="Implementation",
        columns=[*RUN_COLUMNS, Column("comparison_key", "Ranked within", is_number=False)],
        rows=rows_of(rankings),
        summary=_who_leads(shape),
        conditions=[*_conditions(shape), *(_how_timed(runs[0]) for runs in rankings)],
        warnings=[*grave_warnings(_runs_of(shape)), _NO_RANK, *([_ONLY_THE_FIRST] if is_cut else [])],
        sources=credits_of([run for runs in rankings for run in runs]),
    )


def rows_of(rankings: Sequence[Ranking]) -> list[Row]:
    return [
        row_of(run, run.rank, comparison_key=Cell(run.group_id, _group_name(run))) for runs in rankings for run in runs
    ]


def read_many_shapes(subject: str) -> Table | None:
    shapes, axes = _shapes_at(subject, most=MAX_ROWS + 1)
    if not shapes:
        return None
    first, kept = shapes[0], shapes[:MAX_ROWS]
    address = selection_url(first.primitive, first.device_id, first.dtype, first.pass_name, first.variant, **axes)
    return Table(
        kind=MANY_SHAPES,
        subject=address,
        title=_title(first, axes),
        address=address,
        row_label="Shape",
        columns=_COLUMNS_OF_SHAPES,
        rows=[_row_of_shape(shape) for shape in kept],
        conditions=_conditions(first),
        warnings=[_NO_RANK, CUT_SHORT] if len(shapes) > MAX_ROWS else [_NO_RANK],
        sources=credits_of([run for shape in kept for run in _runs_of(shape)]),
    )


def _shapes_at(address: str, most: int) -> tuple[list[FastestKnown], Mapping[str, int]]:
    """Those of exactly this address, where its page would show the nearest; and the axes that it fixes."""
    path, _, query = address.partition("?")
    primitive, given = PRIMITIVES.get(path.rpartition("/")[2]), dict(parse_qsl(query))
    if primitive is None or "\0" in "".join(given.values()):
        return [], {}
    try:
        axes = Question.read(primitive, given, devices=()).axes
    except BadParameter:
        return [], {}
    selection = selection_id(primitive.slug, *(given.get(name, "") for name in CHOICES))
    shapes = FastestKnown.objects.filter(with_axes(primitive, axes), selection=selection)
    return list(shapes.with_runs().select_related("device").order_by("sort_key")[:most]), axes


def _row_of_shape(shape: FastestKnown) -> Row:
    return Row(
        key=shape.sort_key,
        name=axes_words(shape.case.axes),
        cells={
            "latency_ns": number_cell(shape.latency_ns, format_latency),
            "maker": Cell(shape.maker),
            "implementation": Cell(shape.best.implementation.title),
            "lead": number_cell(shape.lead, format_ratio),
            "runner_up_maker": Cell(shape.runner_up_maker or None),
            "runner_up_latency_ns": number_cell(shape.runner_up_ns, format_latency),
            "floor_share": share_cell(shape.floor_share, shape.fits_cache),
        },
        address=shape.best.get_absolute_url(),
        evidence=shape.best.evidence,
        flags=flags_of(shape.best),
        runs=[str(run.id) for run in _runs_of(shape)],
        owner=shape.best.owner,
    )


def _runs_of(shape: FastestKnown) -> list[Run]:
    return [shape.best, shape.runner_up] if shape.runner_up else [shape.best]


def _title(shape: FastestKnown, axes: Mapping[str, int]) -> str:
    choices = [choice_words("pass", shape.pass_name), choice_words("dtype", shape.dtype), variant_label(shape.variant)]
    details = filter(None, [*choices, axes_words(axes)])
    return f"Fastest known {shape.case.definition.title} on {shape.device.name}, {' · '.join(details)}"


def _who_leads(shape: FastestKnown) -> str:
    leader = f"The fastest known is {shape.best.implementation.title}, at {format_latency(shape.latency_ns)}."
    if not (shape.runner_up and shape.runner_up_ns):
        return f"{leader} No other maker has a result."
    return f"{leader} The runner-up is {shape.runner_up.implementation.title}, at {format_latency(shape.runner_up_ns)}."


def _conditions(shape: FastestKnown) -> list[tuple[str, str]]:
    choices = [(name, choice_words(name, getattr(shape, field))) for name, field in CHOICES.items() if name != "gpu"]
    return [("GPU", shape.device.name), *choices]


def _group_name(run: Run) -> str:
    return f"group {run.group_id.removeprefix(DIGEST_PREFIX)[:8]}"


def _how_timed(run: Run) -> tuple[str, str]:
    what = f"{run.source.name}: {run.operation.title}, {run.group.workload.label}."
    return _group_name(run), f"{what} {facts.method_of(run.group)}".strip()
