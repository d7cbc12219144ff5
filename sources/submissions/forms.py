from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.html import escape

from accounts.forms import LongTextField
from runs.vocabulary.mappings import stated
from sources.kit.answers import MAX_ANSWER
from sources.kit.reader import Question


class AnswersForm(forms.Form):
    def __init__(self, questions: Sequence[Question], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for question in questions:
            label = question.label if question.is_required else f"{question.label} (optional)"
            common: dict[str, Any] = {
                "label": label,
                "help_text": escape(question.help),
                "required": question.is_required,
            }
            self.fields[question.key] = (
                forms.ChoiceField(choices=[("", "Choose…"), *question.choices], **common)
                if question.choices
                else forms.CharField(max_length=MAX_ANSWER, **common)
            )


class Answers:
    """One page's three forms: what is required, the primitive, and the rest."""

    def __init__(self, questions: Sequence[Question], data: Any, initial: Mapping[str, str]) -> None:
        required = [question for question in questions if question.is_required]
        primitive = [question for question in questions if question.key in stated.LABELS]
        optional = [question for question in questions if question not in (*required, *primitive)]
        self._forms = [AnswersForm(part, data, initial=initial) for part in (required, primitive, optional)]
        self.required, self.primitive, self.optional = self._forms

    @property
    def has_errors(self) -> bool:
        return any(form.errors for form in self._forms)

    def given(self) -> dict[str, str] | None:
        """None unless they were posted, and are valid."""
        if not all(form.is_valid() for form in self._forms):
            return None
        return {key: answer for form in self._forms for key, answer in form.cleaned_data.items()}


class RetractionForm(forms.Form):
    reason = LongTextField(max_length=1900, widget=forms.Textarea({"rows": 3}), help_text="It is public, for good.")
