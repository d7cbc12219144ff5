"""Runs against their floors, with and without a peak memory."""

from runs.models import Run
from runs.pages.compare import compare_url
from tests.support.floors import publish_a_loss_in_two_groups, publish_floors, run_named


def fill(folder):
    publish_floors()
    publish_a_loss_in_two_groups()


def visits(client_of):
    runs = [run_named(name) for name in ("Tiled", "Cached", "Chunked", "Unfused", "Emulated", "Timed")]
    # ResNet-18 has convolutions and a matrix product, which run at different peaks.
    runs += Run.objects.filter(group__workload__work_json__regex='"fp32".*"tf32"')[:1]
    addresses = [address for run in runs for address in (run.get_absolute_url(), run.group.get_absolute_url())]
    for address in (*addresses, compare_url(runs[3].id, runs[2].id), "/runs?sort=-floor_share", "/wanted"):
        yield "visitor", address, client_of["visitor"].get(address)
