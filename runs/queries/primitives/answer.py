"""The shapes that answer a question."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from runs.models import FastestKnown
from runs.models.fastest_known import FastestKnownQuerySet
from runs.queries.device_names import all_devices
from runs.queries.fastest_known import Selection, selections
from runs.queries.primitives.narrowing import Shapes
from runs.queries.primitives.question import Question, find_primitive


@dataclass(frozen=True)
class Answer:
    question: Question
    selections: list[Selection]
    # The closest to the question. None if the primitive has no results at all.
    chosen: Selection | None

    @classmethod
    def to(cls, slug: str, parameters: Mapping[str, str]) -> Self:
        question, every = Question.read(find_primitive(slug), parameters, all_devices()), selections(slug)
        return cls(question, every, question.closest(every))

    @cached_property
    def narrowed(self) -> Shapes | None:
        """The chosen selection's shapes with the question's axes, if it has any."""
        return (self.chosen and self.question.shapes_in(self.chosen)) or None

    @property
    def exact(self) -> Shapes | None:
        """None if the chosen selection is not what was asked for, or lacks the sizes."""
        return self.narrowed if self.chosen and not self.question.unmet_by(self.chosen) else None

    def exact_rows(self) -> FastestKnownQuerySet:
        """For files and the API, which give nothing in place of what was asked for."""
        return self.exact.rows() if self.exact else FastestKnown.objects.none()
