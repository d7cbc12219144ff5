from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import escape

from accounts.forms import LongTextField
from runs.vocabulary.mappings import stated
from sources.kit.answers import MAX_ANSWER
from sources.kit.reader import Question
from sources.models import Ownership, Submission
from sources.submissions.origins import PROJECT, faults_in
from sources.submissions.retraction import MAX_REASON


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


class OriginForm(forms.Form):
    project = forms.ChoiceField(label="Project (optional)", required=False)
    commit = forms.CharField(label="Commit (optional)", required=False, help_text="The hash that was measured.")
    branch = forms.CharField(
        label="Branch (optional)", required=False, help_text="Without one it is the main branch, which alone is ranked."
    )

    def __init__(self, projects: Sequence[Ownership], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields[PROJECT]
        field.choices = [("", "No project"), *((project.slug, project.name) for project in projects)]
        if not projects:
            self.fields.clear()

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get(PROJECT):
            for key, fault in faults_in(given).items():
                self.add_error(key, fault)
        elif PROJECT in given and any(given.values()):
            self.add_error(PROJECT, "Choose the project that the commit or branch is of.")


class Answers:
    """One page's four forms: what is required, the project, the primitive, and the rest."""

    def __init__(self, submission: Submission, data: Any) -> None:
        questions = submission.questions
        project_slug = submission.target_json["slug"] if submission.target_json else ""
        initial = submission.answers | {PROJECT: project_slug}
        projects = Ownership.objects.current().filter(user=submission.user_id).order_by("name")
        self.origin = OriginForm(list(projects) if submission.is_draft else [], data, initial=initial)
        required = [question for question in questions if question.is_required]
        primitive = [question for question in questions if question.key in stated.LABELS]
        optional = [question for question in questions if question not in (*required, *primitive)]
        self.required, self.primitive, self.optional = (
            AnswersForm(part, data, initial=initial) for part in (required, primitive, optional)
        )
        self._forms = [self.required, self.origin, self.primitive, self.optional]

    @property
    def has_errors(self) -> bool:
        return any(form.errors for form in self._forms)

    def given(self) -> dict[str, str] | None:
        """None unless they were posted, and are valid."""
        if not all(form.is_valid() for form in self._forms):
            return None
        return {key: answer for form in self._forms for key, answer in form.cleaned_data.items()}


class RetractionForm(forms.Form):
    reason = LongTextField(
        max_length=MAX_REASON, widget=forms.Textarea({"rows": 3}), help_text="It is public, for good."
    )
