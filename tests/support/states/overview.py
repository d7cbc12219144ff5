"""The picture of a GPU whose best run has markup for a name, and is disputed."""

from runs.catalog.lifecycle import append_event
from runs.models import Run
from tests.support.primitives import gemm, publish_case

MARKUP = '<b id="injected">'


def fill(folder):
    run = publish_case(gemm(8192, 8192, 8192), 3_300_000, MARKUP, gpu="NVIDIA L40S")
    append_event(Run, [run.id], "disputed", MARKUP)


def visits(client_of):
    address = "/?gpu=" + Run.objects.get(implementation__title=MARKUP, latency_ns=3_300_000).device_id
    yield "visitor", address, client_of["visitor"].get(address)
