"""The list of primitives, and a primitive's page: of many shapes, or of one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from runs.display.getting_code.directions import Directions, directions_to
from runs.display.looks import looks_of
from runs.display.methods import method_key, methods_of
from runs.display.roofline import format_byte_rate, format_flop_rate
from runs.display.selections import axes_words, choice_words, short_gpu_name
from runs.models import FastestKnown, Implementation, Run
from runs.pages.primitives.charts import overview_chart, sweep_chart
from runs.pages.primitives.picker import Picker
from runs.pages.primitives.table import shapes_table, side_by_side
from runs.pages.primitives.verdict import verdict
from runs.policy.roofline import Roofline
from runs.queries.fastest_known import Selection
from runs.queries.matches import Match, matches
from runs.queries.primitives import samples
from runs.queries.primitives.answer import Answer
from runs.queries.primitives.coverage import coverage_of_primitives, gathered_for, related_to, siblings_of
from runs.queries.primitives.groups import rankings_of
from runs.queries.primitives.leaders import examples_of, leaders_among, tallies_of
from runs.queries.primitives.limits import closest_of_other_variants, limits_of
from runs.queries.primitives.question import with_axes
from runs.queries.primitives.shapes import on_every_gpu, with_peak_memory
from runs.vocabulary.primitives import AXIS_DEFAULTS, PrimitiveCase, splits_a_loss, variant_label

_MOST_GPUS = 16
_MOST_LEADERS = 8
_MOST_RELATED = 20
_MOST_GROUPS_OF_A_SHAPE = 12
_MOST_RUNS_OF_A_GROUP = 20
_WORDS = {"axes_words": axes_words, "choice_words": choice_words, "short_gpu_name": short_gpu_name}


def primitive_list(request: HttpRequest) -> HttpResponse:
    coverage = coverage_of_primitives()
    return render(request, "runs/primitives.jinja", {"coverage": coverage, "gpus_shown": _MOST_GPUS, **_WORDS})


def primitive_page(request: HttpRequest, slug: str) -> HttpResponse:
    answer = Answer.to(slug, request.GET.dict())
    primitive, chosen = answer.question.primitive, answer.chosen
    if file := shapes_table(request, primitive, answer.exact_rows()).as_file():
        return file
    context: dict[str, Any] = {
        "primitive": primitive,
        "gathered": gathered_for(primitive),
        "related": list(related_to(primitive)[:_MOST_RELATED]),
        "siblings": siblings_of(primitive),
        "chosen": None,
        **_WORDS,
    }
    if chosen is None:
        return render(request, "runs/primitive/unmeasured.jinja", context)
    narrowed = answer.narrowed_from(chosen)
    axes = answer.question.axes if narrowed else {}
    shown = narrowed or chosen
    context |= {
        "chosen": shown,
        "described": _described(chosen),
        "axes": axes,
        "picker": Picker(answer, chosen, axes),
        "lacking": _lacking(request, answer, chosen),
        "nearest": None if narrowed else _nearest(answer, chosen),
        "splits_a_loss": splits_a_loss(slug, chosen.pass_name, chosen.variant),
    }
    if shown.shapes == 1:
        return render(request, "runs/primitive/one_shape.jinja", context | _one_shape(answer, chosen, axes))
    return render(request, "runs/primitive/many_shapes.jinja", context | _many_shapes(request, answer, chosen, axes))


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
    if answer.meets_choices and answer.narrowed_from(chosen):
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


def _many_shapes(request: HttpRequest, answer: Answer, chosen: Selection, axes: Mapping[str, int]) -> dict[str, Any]:
    primitive = answer.question.primitive
    rows = chosen.rows().filter(with_axes(primitive, axes))
    table, tallies = shapes_table(request, primitive, rows), tallies_of(rows)
    leaders = leaders_among(tallies)
    leads = examples_of(leaders[:_MOST_LEADERS], rows)
    fastest = samples.fastest_timings(rows)
    cases = [timing.case for timing in fastest]
    sweep = samples.longest_sweep(cases)
    along = _timings_along(sweep, answer, chosen)
    looks = looks_of([*(leader.maker for leader in leaders[:_MOST_LEADERS]), *(each.maker for each in fastest + along)])
    sizes, limits = _sizes_of(cases), limits_of(tallies, rows)
    # Then a second chart would only repeat the first.
    is_one_line = len({timing.case.key for timing in along}) == sum(tally.shapes for tally in tallies)
    return {
        "verdict": verdict(leaders),
        "leads": leads,
        "limit_words": _limit_words,
        "other_leaders": len(leaders) - len(leads),
        "directions": _directions(leads[0].example.best),
        "limits": limits,
        "other_variant": closest_of_other_variants(limits[0].closest, with_axes(primitive, axes)) if limits else None,
        "with_memory": with_peak_memory(leads[0].example),
        "shared_axes": _shared_axes(table.shown.rows),
        "sizes": sizes,
        "looks": looks,
        "sweep": sweep,
        "sweep_chart": sweep and sweep_chart(along, sweep.axis, chosen.device_name, looks),
        "overview_chart": None if is_one_line else overview_chart(fastest, chosen.device_name, looks),
        "table": table,
        "page": side_by_side(table.shown.rows),
    }


def _one_shape(answer: Answer, chosen: Selection, axes: Mapping[str, int]) -> dict[str, Any]:
    row = chosen.rows().filter(with_axes(answer.question.primitive, axes)).with_rooflines().earliest("sort_key")
    rankings = rankings_of([row], _MOST_GROUPS_OF_A_SHAPE, _MOST_RUNS_OF_A_GROUP)[row.id]
    methods = methods_of(rankings, _MOST_GROUPS_OF_A_SHAPE)
    neighbours = samples.neighbours_of(row.case, chosen.rows())
    sweep = samples.longest_sweep(neighbours, through=row.case)
    along = _timings_along(sweep, answer, chosen)
    looks = looks_of(timing.maker for timing in along)
    return {
        "row": row,
        "with_memory": with_peak_memory(row),
        "directions": _directions(row.best),
        "groups": [(ranking, methods[method_key(ranking[0])]) for ranking in rankings],
        "methods": list(methods.values()),
        "on_gpus": on_every_gpu(row, {each.device_id for each in answer.selections}),
        "sizes": _sizes_of(neighbours),
        "sweep": sweep,
        "sweep_chart": sweep and sweep_chart(along, sweep.axis, chosen.device_name, looks, row.case.axes[sweep.axis]),
    }


def _timings_along(sweep: samples.Sweep | None, answer: Answer, chosen: Selection) -> list[samples.Timing]:
    if sweep is None:
        return []
    return samples.timings_of_each_maker(chosen.rows().filter(with_axes(answer.question.primitive, sweep.fixed)))


def _shared_axes(rows: Sequence[FastestKnown]) -> dict[str, int]:
    """Those that a page of the table need give only once."""
    sizes = _sizes_of([row.case for row in rows])
    return {name: values[0] for name, values in sizes.items() if len(values) == 1} if len(rows) > 1 else {}


def _sizes_of(cases: Sequence[PrimitiveCase]) -> dict[str, list[int]]:
    sizes = defaultdict(set)
    for case in cases:
        for name, size in case.axes.items():
            sizes[name].add(size)
    return {name: sorted(values) for name, values in sizes.items()}


def _limit_words(roofline: Roofline) -> str:
    """The throughput of a run that took only the floor."""
    if roofline.floor.bound == "compute":
        return format_flop_rate(roofline.flops_per_second / roofline.share)
    return format_byte_rate(roofline.bytes_per_second / roofline.share)


def _directions(run: Run) -> Directions:
    whole = Implementation.objects.select_related("project", "revision", "source_file").get(pk=run.implementation_id)
    return directions_to(whole, whole.revision.manifest)
