"""What a request asks about a primitive, and which of its selections answers that."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from django.http import Http404

from kernelindex.lib.web.paging import BadParameter
from runs.models import Device
from runs.models.fastest_known import SIZE_WIDTH
from runs.queries.device_names import devices_named
from runs.queries.fastest_known import Selection
from runs.queries.primitives.narrowing import Shapes
from runs.vocabulary.dtypes import DTYPES, dtype_named
from runs.vocabulary.primitives import AXIS_DEFAULTS, PASSES, PRIMITIVES, VARIANTS, Primitive, variant_of

ALL_AXES = list(dict.fromkeys(name for primitive in PRIMITIVES.values() for name in primitive.axes))
# Each parameter with its field of a selection. Where not all can be met, the earlier ones are.
CHOICES = {"gpu": "device_id", "dtype": "dtype", "pass": "pass_name", "variant": "variant"}


def find_primitive(slug: str) -> Primitive:
    if slug not in PRIMITIVES:
        raise Http404(f"This site knows no such primitive. It knows {', '.join(PRIMITIVES)}.")
    return PRIMITIVES[slug]


@dataclass(frozen=True)
class Question:
    primitive: Primitive
    # For each of CHOICES that was given, the values that meet it. `gpu=h100` has several.
    choices: Mapping[str, list[str]] = field(default_factory=dict)
    axes: Mapping[str, int] = field(default_factory=dict)
    # An empty `dtype` comes both from a form that was left blank and from a link to a run that states none.
    prefers_unstated_dtype: bool = False

    @classmethod
    def read(cls, primitive: Primitive, parameters: Mapping[str, str], devices: Iterable[Device]) -> Self:
        given = {name: parameters[name].strip() for name in (*CHOICES, *ALL_AXES) if name in parameters}
        choices = {}
        if given.get("gpu"):
            choices["gpu"] = [device.slug for device in devices_named(given["gpu"], devices)]
        if given.get("dtype"):
            choices["dtype"] = [_dtype(given["dtype"])]
        if given.get("pass"):
            choices["pass"] = [_pass(given["pass"])]
        if "variant" in given:
            choices["variant"] = [_variant(given["variant"])]
        axes = {name: _size(primitive, name, given[name]) for name in ALL_AXES if given.get(name)}
        in_order = {name: axes[name] for name in primitive.axes if name in axes}
        return cls(primitive, choices, in_order, prefers_unstated_dtype=given.get("dtype") == "")

    def unmet_by(self, selection: Selection) -> list[str]:
        return [name for name, values in self.choices.items() if getattr(selection, CHOICES[name]) not in values]

    def shapes_in(self, selection: Selection) -> Shapes:
        return Shapes.of(selection, self.axes)

    def closest(self, selections: Iterable[Selection]) -> Selection | None:
        """What was not asked for is filled in: one that has the shape, the usual pass, no variant, the first."""
        left = list(selections)
        for name, attribute in CHOICES.items():
            if values := self.choices.get(name):
                left = [each for each in left if getattr(each, attribute) in values] or left
        return min(left, key=self._drawbacks, default=None)

    def _drawbacks(self, selection: Selection) -> tuple[bool, ...]:
        return (
            bool(self.axes) and not self.shapes_in(selection),
            self.prefers_unstated_dtype and selection.dtype != "",
            not selection.has_usual_pass,
            selection.variant != "" or not selection.contested,
        )


def choices_of(selection: Selection) -> tuple[str, ...]:
    return tuple(getattr(selection, name) for name in CHOICES.values())


def _dtype(text: str) -> str:
    if dtype := dtype_named(text):
        return dtype
    raise BadParameter("dtype", f"Choose from {', '.join(dict.fromkeys(DTYPES.values()))}.")


def _pass(text: str) -> str:
    if text.lower() not in PASSES:
        raise BadParameter("pass", f"Choose from {', '.join(PASSES)}.")
    return text.lower()


def _variant(text: str) -> str:
    # A + that was typed into an address arrives as a space.
    codes = set(text.lower().replace("+", " ").split())
    if not codes <= VARIANTS.keys():
        raise BadParameter("variant", f"Leave it empty, or join any of these with +: {', '.join(VARIANTS)}.")
    return variant_of(*codes)


def _size(primitive: Primitive, name: str, text: str) -> int:
    if name not in primitive.axes:
        raise BadParameter(name, f"{primitive.title} has no such axis. It has {', '.join(primitive.axes)}.")
    least = min(1, AXIS_DEFAULTS.get(name, 1))
    digits = text.replace(",", "")
    if not re.fullmatch(rf"[0-9]{{1,{SIZE_WIDTH}}}", digits) or int(digits) < least:
        raise BadParameter(name, f"Give a whole number of {least} or more, with up to {SIZE_WIDTH} digits.")
    return int(digits)
