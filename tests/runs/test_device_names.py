import pytest

from kernelindex.lib.web.paging import BadParameter
from runs.models import Device
from runs.queries.device_names import devices_named

NAMES = {
    "nvidia-h100": "NVIDIA H100",
    "nvidia-h100-pcie": "NVIDIA H100 PCIe",
    "nvidia-h100-80gb-hbm3": "NVIDIA H100 80GB HBM3",
    "nvidia-b200": "NVIDIA B200",
    "nvidia-gb200": "NVIDIA GB200",
    "nvidia-geforce-rtx-4090": "NVIDIA GeForce RTX 4090",
    "acme-x1": "Acme X1",
}
DEVICES = [Device(slug=slug, name=name) for slug, name in NAMES.items()]


@pytest.mark.parametrize(
    ("text", "slugs"),
    [
        ("nvidia-h100", "nvidia-h100"),
        ("h100", "nvidia-h100 nvidia-h100-pcie nvidia-h100-80gb-hbm3"),
        ("H100 SXM5", "nvidia-h100-80gb-hbm3"),
        ("h100_pcie", "nvidia-h100-pcie"),
        ("b200", "nvidia-b200"),
        ("b200_sxm", "nvidia-b200"),
        ("rtx4090", "nvidia-geforce-rtx-4090"),
        ("x1", "acme-x1"),
        ("mi300x", ""),
        ("nvidia-h200", ""),
    ],
)
def test_a_gpu_is_named_by_its_slug_or_as_people_type_it(text, slugs):
    assert [device.slug for device in devices_named(text, DEVICES)] == slugs.split()


@pytest.mark.parametrize("text", ["banana", "nvidia", "h100 b200", "?"])
def test_words_that_name_no_gpu_are_refused(text):
    with pytest.raises(BadParameter, match="gpu: This site knows no GPU"):
        devices_named(text, DEVICES)
