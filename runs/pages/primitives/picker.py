"""The links that choose a primitive's GPU, dtype, pass and variant. Each leads to results."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runs.display.selections import choice_words, short_gpu_name
from runs.queries.fastest_known import Selection
from runs.queries.primitives.answer import Answer
from runs.queries.primitives.question import CHOICES, Question, choices_of

_HEADINGS = {"gpu": "GPU", "dtype": "Dtype", "pass": "Pass", "variant": "Variant"}


class Choice(NamedTuple):
    label: str
    address: str
    is_current: bool
    # What else changes with it, because nobody has measured that combination.
    changes: list[str]


@dataclass(frozen=True)
class Picker:
    answer: Answer
    chosen: Selection
    axes: Mapping[str, int]

    @property
    def current(self) -> dict[str, str]:
        return dict(zip(CHOICES, choices_of(self.chosen), strict=True))

    @property
    def asked_axes(self) -> Mapping[str, int]:
        """Unlike `axes`, also where no shape has them."""
        return self.answer.question.axes

    def rows(self) -> dict[str, list[Choice]]:
        """Each row offers what was measured with the choices above it."""
        rows, remaining = {}, self.answer.selections
        for parameter, field in CHOICES.items():
            by_value = defaultdict(list)
            for each in remaining:
                by_value[getattr(each, field)].append(each)
            if len(by_value) > 1 or parameter in ("gpu", "dtype"):
                choices = [self._choice(parameter, candidates) for candidates in by_value.values()]
                rows[_HEADINGS[parameter]] = sorted(choices, key=_order)
            remaining = by_value[getattr(self.chosen, field)]
        return rows

    @cached_property
    def _as_now(self) -> Question:
        choices = {name: [value] for name, value in self.current.items()}
        return Question(self.answer.question.primitive, choices, self.asked_axes)

    def _choice(self, parameter: str, candidates: list[Selection]) -> Choice:
        target = self._as_now.closest(candidates)
        assert target
        keeps_axes = bool(self.axes and self._as_now.shapes_in(target))
        changed = self._as_now.unmet_by(target)
        # Each dtype has variants of its own, so that change goes without saying.
        unspoken = (parameter, "variant") if "dtype" in changed else (parameter,)
        changes = [choice_words(name, getattr(target, CHOICES[name])) for name in changed if name not in unspoken]
        if self.axes and not keeps_axes:
            changes.append("other shapes")
        value = getattr(target, CHOICES[parameter])
        return Choice(
            label=short_gpu_name(target.device_name) if parameter == "gpu" else choice_words(parameter, value),
            address=target.url(self.axes if keeps_axes else None),
            is_current=target == self.chosen,
            changes=changes,
        )


def _order(choice: Choice) -> tuple[bool, bool, str]:
    return choice.label != "plain", choice.label != "forward pass", choice.label.lower()
