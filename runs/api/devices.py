"""The catalog as a whole: its hardware, its export, and the API's own description."""

from django.http import Http404, HttpResponse, HttpResponseRedirect
from rest_framework.request import Request
from rest_framework.response import Response
from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api.base import CatalogView, described
from runs.models import Device, PublicExport
from runs.models.index import pairs_of
from runs.queries.totals import with_totals


class HardwareRow(TypedDict):
    slug: str
    model: str
    vendor: str
    architecture: str
    peakGigabytesPerSecond: int | None
    kernelRuns: int
    servingRuns: int
    operations: int
    families: int
    lastObservedAt: str | None


class HardwareList(TypedDict):
    hardware: list[HardwareRow]
    generatedAt: str


class Hardware(CatalogView):
    @described("Each GPU with what has been measured on it", HardwareList)
    def get(self, request: Request) -> Response:
        families = pairs_of("device-family")
        rows = [
            HardwareRow(
                slug=device.slug,
                model=device.name,
                vendor=device.vendor,
                architecture=device.architecture,
                peakGigabytesPerSecond=device.gpu and device.gpu.peak_gigabytes_per_second,
                kernelRuns=device.runs,
                servingRuns=0,
                operations=device.operations,
                families=len(families.get(device.slug, ())),
                lastObservedAt=parts.instant(device.last_observed_at),
            )
            for device in with_totals(Device.objects.all(), "device").order_by("-runs", "slug")
        ]
        return Response(HardwareList(hardware=rows, generatedAt=parts.now()))


class LatestExport(CatalogView):
    @described("Redirects to the latest export of the whole catalog", None, status=302)
    def get(self, request: Request) -> HttpResponse:
        if export := PublicExport.objects.latest_first().first():
            return HttpResponseRedirect(export.get_absolute_url())
        raise Http404("No export is ready yet. One is made in the background; ask again in a minute.")


class Description(CatalogView):
    schema = None

    def get(self, request: Request) -> Response:
        from runs.api.description import api_description

        return Response(api_description())
