"""What a `gpu` parameter means: a device's slug, or what people type."""

from collections.abc import Iterable

from kernelindex.lib.web.paging import BadParameter
from runs.catalog_facts import until_next_write
from runs.models import Device
from runs.search.index.facets import gpu_words
from runs.vocabulary.gpus import GPUS, Gpu


@until_next_write
def all_devices() -> list[Device]:
    return list(Device.objects.order_by("slug"))


def devices_named(text: str, devices: Iterable[Device]) -> list[Device]:
    """The one with this slug, or else all whose names have each word: `h100` means every H100.

    It is empty for a GPU that the site knows of and that is not among these.
    """
    devices = list(devices)
    if exact := [device for device in devices if device.slug == text]:
        return exact
    words = set(gpu_words(text))
    if words:
        found = [device for device in devices if words <= {*gpu_words(device.name), *_words_of(device.gpu)}]
        if found or gpus_named(text):
            return found
    raise BadParameter("gpu", f"This site knows no GPU called “{text[:50]}”. Give a slug, or a name like h100.")


def gpus_named(text: str) -> list[Gpu]:
    """Those of the site's table, whether or not the catalog has runs of them."""
    words = set(gpu_words(text))
    return [gpu for gpu in GPUS if words <= _words_of(gpu)]


def _words_of(gpu: Gpu | None) -> set[str]:
    return set(gpu_words(" ".join([gpu.hardware.name, *gpu.spellings]))) if gpu else set()
