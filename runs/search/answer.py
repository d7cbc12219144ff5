"""What a search has found, and what may be claimed of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from runs.models import Run, primitive_url
from runs.search.filters import Filter, Query
from runs.search.finding.contenders import name_asked_for, sides_compared
from runs.search.finding.hits import Hit
from runs.search.finding.leads import Leader
from runs.search.finding.rivals import method_differences
from runs.search.index.case_retrieval import IndexedSelection
from runs.search.index.makers import maker_terms
from runs.search.index.retrieval import GroupSummary, OperationSummary
from runs.search.reading.plans import AskedPlan
from runs.vocabulary.primitives import Primitive

# Only "case" crowns a run. "leaders" counts who leads several shapes, "plan" gives a model's steps, and "operations"
# lists what the query could mean.
Kind = Literal["case", "leaders", "plan", "operations", "none"]


@dataclass
class Answer:
    query: Query
    # For each filter's term, the operations that it finds by itself.
    counts: dict[str, int]
    kind: Kind = "none"
    # All that were looked at, best first, and the few of them that are shown, with their runs.
    considered: list[Hit] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    # Where only the nearest case is shown: a group of each other near case.
    further: list[GroupSummary] = field(default_factory=list)
    # For a run without a rival: the nearest groups in which runs compete.
    contested: list[Hit] = field(default_factory=list)
    leaders: list[Leader] = field(default_factory=list)
    # Whether there were more shapes than a search reads.
    is_cut_short: bool = False
    # Whether the leaders are those of the first selection, with nothing left out.
    counts_whole_selection: bool = False
    primitive: Primitive | None = None
    # The first is the one that was answered.
    selections: list[IndexedSelection] = field(default_factory=list)
    # One that the query names, and that has no runs.
    unmeasured: Primitive | None = None
    # The primitive that the query names, where an operation of that name answers in its place.
    namesake_of: Primitive | None = None
    # The others that the query's words could mean.
    other_primitives: list[Primitive] = field(default_factory=list)
    operations: list[OperationSummary] = field(default_factory=list)
    plan: AskedPlan | None = None
    # What a plan has no place for.
    unhonoured: list[Filter] = field(default_factory=list)
    # As it was typed, where `query` has a step's axes in place of its model.
    typed: Query | None = None
    # For "h100 vs b200", the answer for the B200.
    alternatives: list["Answer"] = field(default_factory=list)
    # Whether those are of makers whom the query sets against each other, and no group has both.
    were_never_compared: bool = False

    @property
    def asked(self) -> Query:
        return self.typed or self.query

    @property
    def primitive_url(self) -> str:
        """Its page, at the case or the shapes that were answered. Empty if it is about no primitive."""
        if not (self.primitive and self.hits):
            return ""
        case = self.hits[0].summary.case
        if self.kind == "case" and case:
            return primitive_url(case, self.best.device_id)
        return self.selections[0].address

    @property
    def is_exact(self) -> bool:
        if self.kind == "plan":
            return not self.unhonoured
        best = self.hits or self.considered
        return bool(best) and not best[0].mismatches

    @cached_property
    def rivals(self) -> list[Hit]:
        """The other groups that measured the first hit's case and have a run that may lead, shown or not."""
        top = self.hits[0]
        return [
            hit
            for hit in self.considered
            if hit is not top and hit.contest == top.contest and hit.summary.leading_figure
        ]

    @property
    def best(self) -> Run:
        return self.hits[0].best

    @cached_property
    def next_best(self) -> Run | None:
        """The nearest run behind the best, in its group or in another on the same GPU."""
        top, best = self.hits[0], self.best
        groups = [hit for hit in self.hits if hit.contest == top.contest and hit.summary.gpu == top.summary.gpu]
        others = [run for hit in groups for run in hit.runs if run is not best and run.may_lead]
        if sides_compared(self.query):
            others = [run for run in others if self.name_of(run) not in (None, self.name_of(best))]
        if self.query.asks_for_memory:
            return min((run for run in others if run.peak_memory_bytes), key=_memory, default=None)
        return min((run for run in others if _time(run) >= _time(best)), key=_time, default=None)

    @property
    def has_no_rival(self) -> bool:
        """One run, and nothing to hold it against."""
        return self.hits[0].summary.ranked == 1 and not any(
            hit.summary.gpu == self.hits[0].summary.gpu for hit in self.rivals
        )

    @property
    def names_a_maker(self) -> bool:
        return bool(self.query.of_kind("by")) and bool(self.hits[0].answering)

    def name_of(self, run: Run) -> str | None:
        """What the query calls the run's maker: empty if it names none, and None if it names others."""
        made = run.implementation
        return name_asked_for(maker_terms(made.maker, made.title, made.written_by_model), self.query)

    def differences(self, hit: Hit) -> list[str]:
        """How its method differs from the first hit's, if both measured one case."""
        top = self.hits[0]
        return list(method_differences(hit.runs[0], top.runs[0])) if hit.contest == top.contest else []


def _time(run: Run) -> float:
    return run.as_contender().time


def _memory(run: Run) -> int:
    return run.peak_memory_bytes or 0
