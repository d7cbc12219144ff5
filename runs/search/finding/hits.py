"""A comparison group that a search has found, and the runs of it that are shown."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from uuid import UUID

from django.db.models import QuerySet

from kernelindex.lib.db.digests import Digest
from kernelindex.lib.db.prepared import PreparedLookup, PreparedQuery
from runs.models import ComparisonGroup, Run
from runs.search.filters import Query
from runs.search.finding.contenders import Contender
from runs.search.finding.nearness import Mismatch, cost_of
from runs.search.finding.rivals import case_of
from runs.search.index.retrieval import GroupSummary

GROUPS_SHOWN = 8


@dataclass
class Hit:
    summary: GroupSummary
    mismatches: list[Mismatch]
    # Where the query asks for some runs only, or for memory: those of this group that answer it, the best first.
    answering: list[Contender] = field(default_factory=list)
    # The first few of its table, among those with the evidence that was asked for, and the best that answer.
    runs: list[Run] = field(default_factory=list)

    @property
    def group(self) -> ComparisonGroup:
        return self.runs[0].group

    @property
    def best(self) -> Run:
        """The run that answers the query in this group."""
        position = self.answering[0].position if self.answering else None
        return next((run for run in self.runs if run.position == position), self.runs[0])

    @cached_property
    def contest(self) -> Hashable:
        """Equal for hits that compete: they measured one case, and are equally far from what was asked for."""
        return case_of(self.summary), cost_of(self.mismatches)


def _with_all_that_is_shown() -> QuerySet[Run]:
    return Run.objects.for_lists().select_related("group__protocol", "source")


_LEADERS = PreparedQuery(
    lambda count, *keys: _with_all_that_is_shown().filter(position__lte=count, group__in=keys),
    int,
    *[Digest] * GROUPS_SHOWN,
)
_BY_ID = PreparedLookup(lambda ids: _with_all_that_is_shown().filter(id__in=ids), UUID)


def load_runs(hits: list[Hit], query: Query, count: int) -> list[Hit]:
    """Gives each of at most GROUPS_SHOWN hits its runs. Leaves out one whose runs have all just been withdrawn."""
    keys = [hit.summary.key for hit in hits]
    if not keys:
        return []
    # The prepared query takes a fixed number of keys, so the first fills the rest.
    found = _LEADERS(count, *keys, *[keys[0]] * (GROUPS_SHOWN - len(keys)))
    further_down = {each.id for hit in hits for each in hit.answering[:count] if each.position > count}
    found += _BY_ID(further_down - {run.id for run in found})
    runs = defaultdict(list)
    for run in sorted(found, key=lambda run: run.position or inf):
        runs[run.group_id].append(run)
    for hit in hits:
        members = runs[hit.summary.key]
        hit.runs = [run for run in members if run.evidence in query.trusted_levels] or members
    return [hit for hit in hits if hit.runs]
