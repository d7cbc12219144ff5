"""A primitive's choices in words."""

from collections.abc import Container, Mapping

from runs.vocabulary.gpus import find_gpu
from runs.vocabulary.primitives import PASSES, variant_label


def short_gpu_name(name: str) -> str:
    """The shorter of a device's own name and that in the table of GPUs."""
    gpu = find_gpu(name)
    shortest = min(name, gpu.hardware.name, key=len) if gpu else name
    return shortest.removeprefix("NVIDIA ").removeprefix("GeForce ")


def choice_words(parameter: str, value: str) -> str:
    """For `dtype`, `pass` and `variant`."""
    if parameter == "dtype":
        return value or "unstated dtype"
    return PASSES[value] if parameter == "pass" else variant_label(value) or "plain"


def axes_words(axes: Mapping[str, int], left_out: Container[str] = ()) -> str:
    return " · ".join(f"{name} = {size}" for name, size in axes.items() if name not in left_out)
