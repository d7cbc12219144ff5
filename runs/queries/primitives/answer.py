"""The shapes that answer a question."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from runs.models import Device, FastestKnown
from runs.models.fastest_known import FastestKnownQuerySet
from runs.queries.fastest_known import Selection, selections, selections_of
from runs.queries.primitives.question import Question, choices_of, find_primitive, with_axes


@dataclass(frozen=True)
class Answer:
    question: Question
    selections: list[Selection]
    # Those that have a shape with the question's axes, counting only such shapes.
    narrowed: list[Selection]
    # The closest to the question. None if the primitive has no results at all.
    chosen: Selection | None

    @classmethod
    def to(cls, slug: str, parameters: Mapping[str, str]) -> Self:
        primitive = find_primitive(slug)
        question = Question.read(primitive, parameters, Device.objects.order_by("slug"))
        narrowed = every = selections(slug)
        if question.axes:
            narrowed = selections_of(FastestKnown.objects.filter(with_axes(primitive, question.axes), primitive=slug))
        return cls(question, every, narrowed, question.closest(every, narrowed))

    def narrowed_from(self, selection: Selection) -> Selection | None:
        return next((each for each in self.narrowed if choices_of(each) == choices_of(selection)), None)

    @property
    def meets_choices(self) -> bool:
        return self.chosen is not None and not self.question.unmet_by(self.chosen)

    def exact_rows(self) -> FastestKnownQuerySet:
        """For files and the API, which give nothing in place of what was asked for."""
        if not (self.chosen and self.meets_choices):
            return FastestKnown.objects.none()
        return self.chosen.rows().filter(with_axes(self.question.primitive, self.question.axes))
