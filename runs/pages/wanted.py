from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from runs.display.selections import short_gpu_name
from runs.models import primitive_url
from runs.queries import wanted_cases
from runs.queries.device_names import all_devices
from runs.sections import WANTED_SECTIONS
from runs.vocabulary.primitives import PASSES, PrimitiveCase, variant_label


def wanted(request: HttpRequest) -> HttpResponse:
    slug = request.GET.get("gpu")
    device = next((each for each in all_devices() if each.slug == slug), None)
    if slug and device is None:
        raise Http404("This catalog has no run on such a GPU.")
    context = {
        "device": device,
        "gpus": [each for each in all_devices() if each.gpu],
        "left_to_gain": wanted_cases.most_left_to_gain(device),
        "needs": wanted_cases.unmeasured_needs(device),
        "elsewhere": wanted_cases.measured_only_elsewhere(device) if device else [],
        "sections": [(section.template, section.context(device)) for section in WANTED_SECTIONS],
        "describe": _describe,
        "short_gpu_name": short_gpu_name,
        "primitive_url": primitive_url,
    }
    return render(request, "runs/wanted.jinja", context)


def _describe(case: PrimitiveCase) -> str:
    return " · ".join(filter(None, [case.shape_label, case.dtype, PASSES[case.pass_name], variant_label(case.variant)]))
