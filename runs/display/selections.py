"""A primitive's choices in words."""

from collections.abc import Mapping

from runs.vocabulary.primitives import PASSES, variant_label


def gpu_words(name: str) -> str:
    return name.removeprefix("NVIDIA ")


def choice_words(parameter: str, value: str) -> str:
    """For `dtype`, `pass` and `variant`."""
    if parameter == "dtype":
        return value or "unstated dtype"
    return PASSES[value] if parameter == "pass" else variant_label(value) or "plain"


def axes_words(axes: Mapping[str, int]) -> str:
    return " · ".join(f"{name} = {size}" for name, size in axes.items())
