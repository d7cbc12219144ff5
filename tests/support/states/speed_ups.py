"""A rerun whose latency differs while its speed-up holds."""

from runs.models import Run
from tests.support.reruns import FakeRunner, publish_measured, queued

GPU = "NVIDIA A10G"


def fill(folder):
    code = {"problem": "class Model: 'sped up'", "candidate": "class ModelNew: 'faster'"}
    run = publish_measured(**code, **queued(3_000_000, device={"name": GPU}))
    FakeRunner("slower", name=GPU).rerun(run, 2_000_000, **queued(6_100_000, software={"driver": "2.0"}))


def visits(client_of):
    address = Run.objects.get(reruns__runner__name="slower").get_absolute_url()
    yield "visitor", address, client_of["visitor"].get(address)
