from django.http import Http404, HttpRequest, HttpResponse

from kernelindex.lib.web.tables import COUNT, Column, Table, address_column
from runs.display.gpu_figures import arithmetic_figures, memory_figures
from runs.models import Device, Operation
from runs.models.index import totals_of
from runs.pages.operation_lists import operations_table
from runs.pages.overview import overview_of
from runs.queries import table_filters
from runs.queries.device_names import all_devices
from runs.queries.totals import with_totals

_COLUMNS = [
    Column("gpu", "GPU", "name", sort="slug", link=Device.get_absolute_url),
    Column("architecture", "Architecture", "architecture", is_wide=True),
    Column("peak_gb_per_s", "Peak GB/s", lambda d: d.gpu and d.gpu.peak_gigabytes_per_second, COUNT, is_wide=True),
    Column("operations", "Operations", "operations", COUNT, sort="operations"),
    Column("runs", "Runs", "runs", COUNT, sort="runs"),
    address_column(Device.get_absolute_url),
]


def device_list(request: HttpRequest) -> HttpResponse:
    table = Table(request, "gpus", with_totals(Device.objects.all(), "device"), _COLUMNS, "-runs", table_filters.GPUS)
    return table.respond("runs/devices.jinja")


def device_page(request: HttpRequest, slug: str) -> HttpResponse:
    devices = {device.slug: device for device in all_devices()}
    device = devices.pop(slug, None)
    if device is None:
        raise Http404("This catalog has no run on such a GPU.")
    table = operations_table(request, Operation.objects.with_term(f"device:{slug}"), "-runs", gpu=slug)
    same_card = [other for other in devices.values() if other.gpu and other.gpu is device.gpu]
    return table.respond(
        "runs/device.jinja",
        device=device,
        same_card=same_card,
        overview=overview_of(slug),
        memory=memory_figures(device.gpu),
        arithmetic=arithmetic_figures(device.gpu),
        totals=totals_of(f"device:{slug}"),
    )
