"""The cases that the listed models' pages ask for by default."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from runs.vocabulary.models.footprint import fitting_split
from runs.vocabulary.models.listed import MODELS, Model
from runs.vocabulary.models.setting import DEFAULT_BATCHES, Setting
from runs.vocabulary.models.steps import Step, steps_of
from runs.vocabulary.primitives import PrimitiveCase


class Need(NamedTuple):
    case: PrimitiveCase
    uses: list[tuple[Model, Step]]

    @property
    def models(self) -> list[Model]:
        return list({model.slug: model for model, _ in self.uses}.values())


@cache
def needed_cases(memory_bytes: int | None) -> tuple[Need, ...]:
    """On a GPU with this much memory, which decides each model's split. Those of the most models come first."""
    setting = Setting(phase="decode", batch=DEFAULT_BATCHES["decode"])
    needs: dict[str, Need] = {}
    for model in MODELS.values():
        tp = fitting_split(model.sizes, setting, memory_bytes, model.usual_tp)
        for step in steps_of(model.sizes, replace(setting, tp=tp)):
            needs.setdefault(step.case.key, Need(step.case, [])).uses.append((model, step))
    return tuple(sorted(needs.values(), key=lambda need: -len(need.models)))
