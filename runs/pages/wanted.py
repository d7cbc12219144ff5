from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from runs.models import Device
from runs.sections import WANTED_SECTIONS


def wanted(request: HttpRequest) -> HttpResponse:
    slug = request.GET.get("gpu")
    device = get_object_or_404(Device, slug=slug) if slug else None
    sections = [(section.template, section.context(device)) for section in WANTED_SECTIONS]
    return render(request, "runs/wanted.jinja", {"device": device, "sections": sections})
