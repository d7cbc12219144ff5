from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from runs.display.selections import short_gpu_name
from runs.models import Device, primitive_url
from runs.queries import wanted_cases
from runs.queries.device_names import all_devices
from runs.sections import WANTED_SECTIONS
from runs.vocabulary.primitives import PASSES, PrimitiveCase, variant_label


def wanted(request: HttpRequest) -> HttpResponse:
    slug = request.GET.get("gpu")
    device = get_object_or_404(Device, slug=slug) if slug else None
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
