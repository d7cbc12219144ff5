"""The list of primitives, and a primitive's page: of many shapes, or of one."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from runs.display.looks import looks_of
from runs.display.methods import method_key, methods_of
from runs.display.roofline import format_byte_rate, format_flop_rate
from runs.display.selections import axes_words, choice_words, short_gpu_name
from runs.models import FastestKnown
from runs.pages.primitives.charts import overview_chart, sweep_chart
from runs.pages.primitives.picker import Picker
from runs.pages.primitives.table import shapes_table, side_by_side, table_on_page
from runs.pages.primitives.verdict import verdict
from runs.policy.roofline import Roofline
from runs.queries.fastest_known import Selection
from runs.queries.kept_directions import directions_by_key
from runs.queries.matches import Match, matches
from runs.queries.primitives import samples
from runs.queries.primitives.answer import Answer
from runs.queries.primitives.coverage import coverage_of_primitives
from runs.queries.primitives.groups import rankings_of
from runs.queries.primitives.leaders import examples_of
from runs.queries.primitives.limits import closest_of_other_variants, limits_of
from runs.queries.primitives.narrowing import Shapes
from runs.queries.primitives.shapes import on_gpus, with_peak_memory
from runs.queries.primitives.surroundings import surroundings_of
from runs.queries.primitives.sweeps import longest_sweep, neighbours_of, sweep_among, sweep_of
from runs.search.finding.tallied_leaders import leaders_of_tallies
from runs.vocabulary.primitives import AXIS_DEFAULTS, Primitive, PrimitiveCase, splits_a_loss, variant_label

_MOST_GPUS = 16
_MOST_LEADERS = 8
_MOST_GROUPS_OF_A_SHAPE = 12
_MOST_RUNS_OF_A_GROUP = 20
_WORDS = {"axes_words": axes_words, "choice_words": choice_words, "short_gpu_name": short_gpu_name}


def primitive_list(request: HttpRequest) -> HttpResponse:
    coverage = coverage_of_primitives()
    return render(request, "runs/primitives.jinja", {"coverage": coverage, "gpus_shown": _MOST_GPUS, **_WORDS})


def primitive_page(request: HttpRequest, slug: str) -> HttpResponse:
    answer = Answer.to(slug, request.GET.dict())
    primitive, chosen = answer.question.primitive, answer.chosen
    if "format" in request.GET and (file := shapes_table(request, primitive, answer.exact_rows()).as_file()):
        return file
    context: dict[str, Any] = {
        "primitive": primitive,
        "surroundings": surroundings_of(primitive),
        "chosen": None,
        **_WORDS,
    }
    if chosen is None:
        return render(request, "runs/primitive/unmeasured.jinja", context)
    shapes = answer.narrowed or Shapes.of(chosen)
    context |= {
        "chosen": shapes.counted,
        "described": _described(chosen),
        "axes": shapes.axes,
        "picker": Picker(answer, chosen, shapes.axes),
        "lacking": _lacking(request, answer, chosen),
        "nearest": None if answer.narrowed else _nearest(answer, chosen),
        "splits_a_loss": splits_a_loss(slug, chosen.pass_name, chosen.variant),
    }
    if len(shapes) == 1:
        return render(request, "runs/primitive/one_shape.jinja", context | _one_shape(answer, shapes))
    return render(request, "runs/primitive/many_shapes.jinja", context | _many_shapes(request, answer, shapes))


def _described(chosen: Selection) -> str:
    details = [
        choice_words("dtype", chosen.dtype),
        choice_words("pass", chosen.pass_name),
        variant_label(chosen.variant),
    ]
    return " · ".join(filter(None, [short_gpu_name(chosen.device_name), *details]))


def _lacking(request: HttpRequest, answer: Answer, chosen: Selection) -> str:
    """What was asked for, in words, if the page shows something else."""
    question = answer.question
    if answer.exact:
        return ""
    words = [choice_words(name, values[0]) for name, values in question.choices.items() if name != "gpu"]
    if "gpu" in question.choices:
        is_other_gpu = "gpu" in question.unmet_by(chosen)
        words.insert(0, request.GET["gpu"][:50] if is_other_gpu else short_gpu_name(chosen.device_name))
    return " · ".join(filter(None, [*words, axes_words(question.axes)]))


def _nearest(answer: Answer, chosen: Selection) -> Match | None:
    """Only a whole shape has a nearest one."""
    primitive, axes = answer.question.primitive, AXIS_DEFAULTS | dict(answer.question.axes)
    if not axes.keys() >= set(primitive.axes):
        return None
    sizes = {name: axes[name] for name in primitive.axes}
    case = PrimitiveCase(primitive.slug, sizes, chosen.dtype, chosen.pass_name, chosen.variant)
    [match] = matches([case], chosen.device_id)
    return match if match.found else None


def _many_shapes(request: HttpRequest, answer: Answer, shapes: Shapes) -> dict[str, Any]:
    primitive, chosen = shapes.primitive, shapes.selection
    table, tallies = table_on_page(request, shapes), shapes.tallies()
    leaders = leaders_of_tallies(tallies)
    leads = examples_of(leaders[:_MOST_LEADERS], chosen)
    sweep = sweep_among(primitive, shapes.tree) if shapes.axes else sweep_of(chosen)
    line = Shapes.of(chosen, sweep.fixed) if sweep else None
    along = samples.timings_of_each_maker(line) if line else []
    # Then a second chart would only repeat the first.
    is_one_line = len({timing.case.key for timing in along}) == len(shapes)
    fastest = [] if is_one_line else samples.fastest_timings(shapes)
    looks = looks_of([*(leader.maker for leader in leaders[:_MOST_LEADERS]), *(each.maker for each in fastest + along)])
    limits = limits_of(shapes, tallies)
    return {
        "verdict": verdict(leaders),
        "leads": leads,
        "limit_words": _limit_words,
        "other_leaders": len(leaders) - len(leads),
        "directions": directions_by_key(leads[0].example.best.implementation_id),
        "limits": limits,
        "other_variant": closest_of_other_variants(limits[0].closest, answer.selections, shapes.axes)
        if limits
        else None,
        "with_memory": _with_memory(answer, leads[0].example),
        "shared_axes": _shared_axes(primitive, table.shown.rows),
        "sizes": _named(primitive, shapes.tree.sizes_by_axis),
        "looks": looks,
        "sweep": sweep,
        "line": line,
        "sweep_chart": sweep and sweep_chart(along, sweep.axis, chosen.device_name, looks),
        "overview_chart": overview_chart(fastest, chosen.device_name, looks),
        "table": table,
        "page": side_by_side(table.shown.rows),
    }


def _one_shape(answer: Answer, shapes: Shapes) -> dict[str, Any]:
    primitive, chosen, (sizes, _) = shapes.primitive, shapes.selection, shapes.tree[0]
    everywhere = on_gpus(chosen.case(sizes), {each.device_id for each in answer.selections})
    row = next((each for each in everywhere if each.device_id == chosen.device_id), None)
    if row is None:
        raise Http404("The last run of this shape has just been withdrawn.")
    rankings = rankings_of([row], _MOST_GROUPS_OF_A_SHAPE, _MOST_RUNS_OF_A_GROUP)[row.id]
    methods = methods_of(rankings, _MOST_GROUPS_OF_A_SHAPE)
    neighbours = neighbours_of(sizes, Shapes.of(chosen).tree)
    sweep = longest_sweep(primitive, neighbours, through=sizes)
    line = Shapes.of(chosen, sweep.fixed) if sweep else None
    along = samples.timings_of_each_maker(line, marked=sizes) if line else []
    looks = looks_of(timing.maker for timing in along)
    return {
        "row": row,
        "with_memory": _with_memory(answer, row),
        "directions": directions_by_key(row.best.implementation_id),
        "groups": [(ranking, methods[method_key(ranking[0])]) for ranking in rankings],
        "methods": list(methods.values()),
        "on_gpus": everywhere,
        "sizes": _named(primitive, zip(*neighbours, strict=True)),
        "sweep": sweep,
        "line": line,
        "sweep_chart": sweep and sweep_chart(along, sweep.axis, chosen.device_name, looks, row.case.axes[sweep.axis]),
    }


def _with_memory(answer: Answer, row: FastestKnown) -> FastestKnown | None:
    has_whole_step = any(each.pass_name == "full" and each.device_id == row.device_id for each in answer.selections)
    return with_peak_memory(row) if has_whole_step else None


def _shared_axes(primitive: Primitive, rows: Sequence[FastestKnown]) -> dict[str, int]:
    """Those that a page of the table need give only once."""
    if len(rows) < 2:
        return {}
    sizes = _named(primitive, zip(*(row.case.sizes for row in rows), strict=True))
    return {name: values[0] for name, values in sizes.items() if len(values) == 1}


def _named(primitive: Primitive, sizes_by_axis: Iterable[Iterable[int]]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(sorted(set(sizes))) for name, sizes in zip(primitive.axes, sizes_by_axis, strict=True)}


def _limit_words(roofline: Roofline) -> str:
    """The throughput of a run that took only the floor."""
    if roofline.floor.bound == "compute":
        return format_flop_rate(roofline.flops_per_second / roofline.share)
    return format_byte_rate(roofline.bytes_per_second / roofline.share)
