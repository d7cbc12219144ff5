from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from runs.models import Device, Operation
from runs.models.index import totals_of
from runs.pages.operations import operations_table
from runs.pages.tables import Column, Table, address_column
from runs.queries.totals import with_totals

_COLUMNS = [
    Column("gpu", "GPU", "name", sort="slug", link=Device.get_absolute_url),
    Column("architecture", "Architecture", "architecture", is_wide=True),
    Column(
        "peak_gb_per_s", "Peak GB/s", lambda row: row.gpu and row.gpu.peak_gigabytes_per_second, "count", is_wide=True
    ),
    Column("operations", "Operations", "operations", "count", sort="operations"),
    Column("runs", "Runs", "runs", "count", sort="runs"),
    address_column(Device.get_absolute_url),
]


@require_safe
def device_list(request: HttpRequest) -> HttpResponse:
    table = Table(request, "gpus", with_totals(Device.objects.all(), "device"), _COLUMNS, "-runs", ["name"])
    return table.respond("runs/devices.html", {})


@require_safe
def device_page(request: HttpRequest, slug: str) -> HttpResponse:
    device = Device.objects.filter(slug=slug).first()
    if device is None:
        raise Http404("This catalog has no run on such a GPU.")
    table = operations_table(request, Operation.objects.with_term(f"device:{slug}"), f"?gpu={slug}")
    return table.respond("runs/device.html", {"device": device, "totals": totals_of(f"device:{slug}")})
