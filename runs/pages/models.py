"""The list of models, and the plan for one of them or for a pasted config.json."""

from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from kernelindex.lib.web.links import path_to
from kernelindex.lib.web.paging import BadParameter
from runs.api.base import validated
from runs.display import models as words
from runs.pages.model_address import as_parameters, sizes_from
from runs.pages.plan_bar import time_bar
from runs.queries.model_tags import operations_tagged_for
from runs.queries.plan_requests import PlanParameters, measured_devices, setting_of, target_named
from runs.queries.plans import plan_for
from runs.vocabulary.models import MODELS, Model, find_model
from runs.vocabulary.models.architectures import ARCHITECTURES
from runs.vocabulary.models.config import read_config
from runs.vocabulary.models.config_fields import LARGEST_CONFIG_BYTES, BadConfig, parse_config
from runs.vocabulary.models.footprint import parameter_count
from runs.vocabulary.models.setting import PHASES, WEIGHTS
from runs.vocabulary.models.sizes import KINDS, Sizes
from runs.vocabulary.models.splitting import possible_splits
from runs.vocabulary.primitives import variant_label

_OPTIONS = tuple(PlanParameters().fields)


class Row(NamedTuple):
    model: Model
    parameters: str
    attention: str
    feed_forward: str


def model_list(request: HttpRequest) -> HttpResponse:
    """With `model`, as a form elsewhere sends it, this leads on to that model's plan."""
    if name := request.GET.get("model"):
        return _to_plan(_model_named(name), request.GET)
    return _list_page(request)


def model_page(request: HttpRequest, slug: str) -> HttpResponse:
    if slug not in MODELS:
        return _to_plan(_model_named(slug), request.GET)
    return _plan_page(request, MODELS[slug].sizes, MODELS[slug])


# Pasting changes nothing on the site, and a token would keep the list of models out of the page cache.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def pasted_model(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        text = request.POST.get("config", "")
        try:
            sizes = read_config(parse_config(text))
        except BadConfig as error:
            return _list_page(request, text[:LARGEST_CONFIG_BYTES].replace("\0", ""), str(error))
        return HttpResponseRedirect(f"{path_to('pasted_model')}?{urlencode(as_parameters(sizes))}", status=303)
    if not request.GET:
        return HttpResponseRedirect(f"{path_to('models')}#paste")
    return _plan_page(request, sizes_from(request.GET), None)


def _list_page(request: HttpRequest, pasted: str = "", problem: str = "") -> HttpResponse:
    context = {"kinds": _rows_by_kind(), "architectures": sorted(ARCHITECTURES), "pasted": pasted, "problem": problem}
    return render(request, "runs/models/list.jinja", context, status=400 if problem else 200)


@cache
def _rows_by_kind() -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {title: [] for title in KINDS.values()}
    for model in MODELS.values():
        sizes = model.sizes
        parameters = words.format_parameters(parameter_count(sizes))
        row = Row(model, parameters, words.attention_in_words(sizes), words.feed_forward_in_words(sizes))
        rows[KINDS[model.kind]].append(row)
    return rows


def _plan_page(request: HttpRequest, sizes: Sizes, model: Model | None) -> HttpResponse:
    """A choice that cannot be planned is refused on the page itself, beside the form."""
    devices = measured_devices()
    chosen = {name: request.GET.get(name, "") for name in _OPTIONS}
    context: dict[str, Any] = {"plan": None, "problem": "", "target": None}
    try:
        asked = validated(PlanParameters, {name: value for name, value in chosen.items() if value})
        context["target"] = target = target_named(asked.get("gpu"), devices)
        plan = plan_for(sizes, setting_of(asked, sizes, target, model), target)
        context |= {
            "plan": plan,
            "bar": time_bar(plan),
            "what_is_run": words.setting_in_words(plan.setting),
            "memory_needed": words.memory_in_words(plan.footprint, target.memory_bytes),
        }
    except BadParameter as error:
        context["problem"] = str(error)
    gpus = {device.slug: device.name for device in devices if device.has_primitives}
    if context["target"]:
        gpus[context["target"].slug] = context["target"].name
    context |= {
        "model": model,
        "sizes": sizes,
        "kind": KINDS[sizes.kind],
        "facts": list(words.facts_of(sizes)),
        "hidden_fields": [] if model else as_parameters(sizes),
        "chosen": chosen,
        "gpus": sorted(gpus.items(), key=lambda gpu: gpu[1]),
        "phases": PHASES,
        "weights": WEIGHTS,
        "splits": [(tp, tp) for tp in possible_splits(sizes)],
        "tagged": operations_tagged_for(model) if model else [],
        "variant_label": variant_label,
    }
    return render(request, "runs/models/page.jinja", context, status=400 if context["problem"] else 200)


def _model_named(name: str) -> Model:
    if model := find_model(name[:200]):
        return model
    raise Http404("This site lists no such model. You can paste its config.json on the page of models.")


def _to_plan(model: Model, asked: QueryDict) -> HttpResponse:
    options = urlencode({name: asked[name][:200] for name in _OPTIONS if asked.get(name)})
    return HttpResponseRedirect(path_to("model", model.slug) + (f"?{options}" if options else ""))
