"""A search's answer with what the page and the API both add to it: a model's plan, warnings, and its sentences."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from runs.display import warnings
from runs.manifests.identity import make_name
from runs.policy import caveats
from runs.queries.plan_requests import Target
from runs.queries.plans import Plan, plan_for
from runs.queries.search import lacks, summaries
from runs.queries.search.leading_warnings import WarningsByMaker, warnings_by_maker, warnings_in_selection
from runs.queries.search.notes import notes_on
from runs.search.answer import Answer
from runs.search.finding.leads import Leader


@dataclass
class Reply:
    text: str
    answer: Answer

    @cached_property
    def plan(self) -> Plan | None:
        """With only the steps that were asked about."""
        asked = self.answer.plan
        if asked is None or self.answer.kind != "plan":
            return None
        name = asked.gpu.hardware.name
        plan = plan_for(asked.model.sizes, asked.setting, Target(make_name(name), name, asked.gpu))
        return replace(plan, steps=[each for each in plan.steps if each.step in asked.steps] or plan.steps)

    @cached_property
    def lacks(self) -> list[str]:
        return lacks.lacks_of(self.text, self.answer)

    @cached_property
    def summary(self) -> str:
        return " ".join([summaries.summary_of(self.answer, self.plan), *self._doubts_about_the_leader()])

    def _doubts_about_the_leader(self) -> list[str]:
        """The summary is often shown alone. Nearly every run has a caveat, so those are left to the table."""
        leaders = self.answer.leaders[:1] if self.answer.kind == "leaders" else []
        return [
            f"{self.count_in_words(leader, warning).capitalize()} of {leader.maker}'s leading runs "
            f"{'is' if count == 1 else 'are'} marked “{warning.label}”."
            for leader in leaders
            for warning, count in self.warnings_about(leader).items()
            if warning.code not in caveats.MESSAGES
        ]

    @property
    def subject(self) -> str:
        return summaries.subject_of(self.answer)

    @property
    def notes(self) -> list[str]:
        return notes_on(self.answer)

    @cached_property
    def alternatives(self) -> list["Reply"]:
        return [
            Reply(" ".join(wanted.text for wanted in each.asked.filters), each) for each in self.answer.alternatives
        ]

    def warnings_about(self, leader: Leader) -> Counter[warnings.RunWarning]:
        """How many of its leading runs have each."""
        return self._warnings_by_maker.get(leader.maker, Counter())

    def count_in_words(self, leader: Leader, warning: warnings.RunWarning) -> str:
        """Beside the wins of all shapes, a sample's bare count would pass for a small part of them."""
        count = self.warnings_about(leader)[warning]
        is_exact = not leader.is_sampled or warning.code in leader.tallied_warnings
        return f"{count:,}" if is_exact else f"at least {count:,}"

    @cached_property
    def _warnings_by_maker(self) -> WarningsByMaker:
        if self.answer.counts_whole_selection:
            return warnings_in_selection(self.answer.selections[0])
        return warnings_by_maker(self.answer.leaders)
