"""Answers a query that names a language model."""

from dataclasses import replace

from runs.search.answer import Answer
from runs.search.filters import GPU_KINDS, Filter, Query
from runs.search.finding import group_search
from runs.search.finding.case_search import CaseSearch
from runs.search.index.case_retrieval import usual_first
from runs.search.index.terms import operation_counts
from runs.search.reading.model_names import models_like, models_meant
from runs.search.reading.plans import AskedPlan, at_a_usual_split, passes_implied, plan_asked
from runs.search.reading.primitive_axes import axis_filters, in_axes_of
from runs.search.reading.primitive_names import Naming, primitives_named
from runs.search.words import words_of

# These grow with the load. The model fixes the other axes.
_LOAD_AXES = ("m", "tokens", "batch", "context")


def answer_about_model(query: Query, counts: dict[str, int]) -> Answer | None:
    """None for a model that is not listed, if the query names something else that can be answered."""
    named = query.of_kind("model")[0]
    naming, models = primitives_named(query), models_meant(named.value)
    in_title = _in_a_title(query, named)
    if in_title and not group_search.title_says_more(in_title.considered[0].summary.title, in_title.query):
        return in_title
    if models:
        answer = _plan_or_step(plan_asked(query, models, naming), query, counts, naming)
        return answer if answer.is_exact else _in_settings(query, named) or in_title or answer
    if found := _in_settings(query, named) or in_title:
        return found
    if not naming and (alike := models_like(named.value)):
        plan = plan_asked(query, alike, None)
        return Answer(query, counts, "plan", plan=plan, unhonoured=[named, *_unhonoured(query, plan)])
    return None


def _in_a_title(query: Query, named: Filter) -> Answer | None:
    """Liger-Kernel has an operation called "llama4 rope"."""
    return _exactly(query, named, [Filter.of("word", word) for word in words_of(named.value)])


def _in_settings(query: Query, named: Filter) -> Answer | None:
    """It also has workloads that name a model in place of their sizes."""
    return _exactly(query, named, [replace(named, term=f"config:{named.value}")])


def _exactly(query: Query, named: Filter, instead: list[Filter]) -> Answer | None:
    if not query.of_kind("word"):
        return None
    changed = query.changed(without=[named], adding=instead)
    counts = operation_counts(changed.terms)
    hits = group_search.exact_hits(changed, counts)
    return group_search.answer_of(hits, changed, counts) if hits else None


def _plan_or_step(plan: AskedPlan, query: Query, counts: dict[str, int], naming: Naming | None) -> Answer:
    if len(plan.steps) == 1 and (answer := _step(at_a_usual_split(plan, query), query, counts, naming)).considered:
        return answer
    return Answer(query, counts, "plan", plan=plan, unhonoured=_unhonoured(query, plan))


def _unhonoured(query: Query, plan: AskedPlan) -> list[Filter]:
    return [each for each in query.filters if each not in plan.honoured]


def _step(plan: AskedPlan, query: Query, counts: dict[str, int], naming: Naming | None) -> Answer:
    """At the plan's batch and length if anyone has measured that, and else at any that the query allows."""
    case = plan.steps[0].case
    primitive = case.definition
    said = [
        each
        for each in plan.honoured
        if each.kind in ("word", "model") or each.term.startswith(("axis:tp=", "axis:ep="))
    ]
    named = Filter.of("primitive", primitive.slug, primitive.title)
    asked = query.changed(without=said, adding=[named, *(naming.variants if naming else []), *passes_implied(query)])
    fixed = {name: size for name, size in case.axes.items() if name not in _LOAD_AXES}
    any_load = in_axes_of(primitive, asked.changed(adding=axis_filters(primitive, fixed)))
    sizes = [each for each in plan.honoured if each.kind in ("axis", "size")]
    of_step = list(axis_filters(primitive, dict(case.axes)))
    if not asked.of_kind("dtype"):
        of_step.append(Filter.of("dtype", case.dtype))
    as_planned = in_axes_of(primitive, asked.changed(without=sizes, adding=of_step))
    # On the plan's GPU, unless the query leaves it open and only another has the step.
    gpu = plan.gpu.hardware.name
    selections = on_its_gpu = sorted(usual_first(primitive), key=lambda each: each.device_name != gpu)
    if not query.of_kind(*GPU_KINDS):
        on_its_gpu = [each for each in selections if each.device_name == gpu]
    answer = CaseSearch(primitive, as_planned, counts).answer(on_its_gpu, may_be_near=False)
    if not answer.considered:
        answer = CaseSearch(primitive, any_load, counts).answer(selections, may_be_near=False)
    if not answer.considered:
        answer = CaseSearch(primitive, as_planned, counts).answer(selections)
    # The chips show what was typed, and the answer the axes that this stands for.
    return replace(answer, plan=plan, typed=query)
