from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import escape

from accounts.forms import LongTextField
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


class RetractionForm(forms.Form):
    reason = LongTextField(max_length=1900, widget=forms.Textarea({"rows": 3}), help_text="It is public, for good.")
