"""What a subject's followers are told, out of all that was noted."""

from bisect import bisect_right
from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F, OuterRef, Q, Subquery

from attestations.follows.models import HistoryStep, LeadChange
from attestations.follows.subjects import Subject
from kernelindex.lib.batches import batched
from runs.models import Run
from runs.policy.ranking import indistinguishable
from runs.policy.regressions import LARGE

# What `Run.as_contender` and the rules below read.
_COLUMNS = (
    "digest", "group", "figure", "metric_code", "low_ns", "high_ns", "owner", "observed_at", "published_at",
    "original_superseded_at", "sample_count", "less_work", "doubt_codes", "is_retracted", "superseded_by",
    "project_slug", "history_key",
)  # fmt: skip


class Topic(Enum):
    """In the order of the mail."""

    REGRESSION = "regression"
    LOST = "lost lead"
    RECORD = "new record"
    FIRST = "first result"


class Item(NamedTuple):
    topic: Topic
    # The ratio of the two figures, at least 1. The largest are listed.
    weight: float
    before: UUID | None = None
    after: UUID | None = None
    is_fastest_known: bool = False
    step: HistoryStep | None = None

    @property
    def identity(self) -> object:
        """One run may take a record and the fastest known, in several things that a person follows. It is told once."""
        return self.step.id if self.step else (self.after or self.before, self.topic is Topic.FIRST)


class Handover(NamedTuple):
    version: int
    contest: str
    is_fastest_known: bool
    before: UUID | None
    after: UUID | None
    former_project: str
    project: str


class SubjectNews:
    """Read once for all of a subject's followers, from the version that the one furthest behind was told."""

    def __init__(self, subject: Subject, since: int, until: int) -> None:
        self._project = subject.slug if subject.kind == "project" else None
        condition, window = subject.condition(), Q(version__gt=since, version__lte=until)
        steps = HistoryStep.objects.filter(condition, window, run__is_retracted=False)
        self._steps = list(steps.order_by("id"))
        changes = LeadChange.objects.filter(window)
        if self._project:
            # Also what became of a lead after the project lost it.
            involved = changes.filter(condition | Q(former_project=self._project))
            condition = Q(contest__in=involved.values("contest"))
        rows = changes.filter(condition).order_by("id").values_list(*Handover._fields)
        self._handovers = [Handover(*row) for row in rows]
        self._versions = sorted({each.version for each in self._steps} | {each.version for each in self._handovers})
        self._runs: dict[UUID | None, Any] = {}
        self._items: dict[int, list[Item]] = {}

    def since(self, version: int) -> list[Item]:
        """The weightiest first. Followers between whose versions nothing happened share one list."""
        start = bisect_right(self._versions, version)
        if start not in self._items:
            steps = [_of_step(step) for step in self._steps if step.version > version]
            leads = self._of_leads(_net(each for each in self._handovers if each.version > version))
            self._items[start] = sorted(steps + leads, key=lambda item: -item.weight)
        return self._items[start]

    def _of_leads(self, handovers: list[Handover]) -> list[Item]:
        if self._project:
            handovers = [each for each in handovers if self._project in (each.former_project, each.project)]
        self._load(run for each in handovers if each.before for run in (each.before, each.after))
        by_run: dict[UUID | None, Item] = {}
        # Of two items about one run, a lead that changed hands says the most, and then the fastest known.
        for each in sorted(handovers, key=lambda each: (each.before is None, not each.is_fastest_known)):
            if item := self._item_of(each):
                by_run.setdefault(item.after or item.before, item)
        return list(by_run.values())

    def _item_of(self, handover: Handover) -> Item | None:
        def item(topic: Topic, weight: float = 1) -> Item:
            return Item(topic, weight, handover.before, handover.after, handover.is_fastest_known)

        if handover.before is None:
            # A new group for a case that others have measured says nothing about the primitive.
            return item(Topic.FIRST) if handover.is_fastest_known or self._project else None
        before, after = self._runs[handover.before], self._runs.get(handover.after)
        if after is None:
            has_moved = not handover.is_fastest_known and before.successor_group not in (None, before.group_id)
            return None if has_moved and not before.is_retracted else item(Topic.LOST)
        if after.is_retracted or _is_noise(before, after):
            return None
        gain = after.speed_up_over(before.figure)
        if self._project and handover.former_project != handover.project:
            is_gain = handover.project == self._project
        else:
            is_gain = gain > 1
        return item(Topic.RECORD if is_gain else Topic.LOST, max(gain, 1 / gain))

    def _load(self, ids: Iterable[UUID | None]) -> None:
        successor_group = Subquery(Run.objects.filter(id=OuterRef("superseded_by")).values("group"))
        runs = Run.objects.only(*_COLUMNS).annotate(maker=F("implementation__maker"), successor_group=successor_group)
        for batch in batched({run for run in ids if run and run not in self._runs}):
            self._runs |= runs.in_bulk(batch)


def _net(handovers: Iterable[Handover]) -> list[Handover]:
    """From each contest's first holder to its last. A lead that came and went again is no news."""
    net: dict[str, Handover] = {}
    for each in handovers:
        first = net.get(each.contest)
        net[each.contest] = each._replace(before=first.before, former_project=first.former_project) if first else each
    return [each for each in net.values() if each.before != each.after]


def _is_noise(before: Any, after: Any) -> bool:
    if before.is_retracted:
        return False
    if before.project_slug and before.project_slug == after.project_slug:
        # Within one case, only its history can tell a real change.
        gain = after.speed_up_over(before.figure)
        return bool(before.history_key == after.history_key or max(gain, 1 / gain) < 1 + LARGE)
    if (before.maker, before.owner) == (after.maker, after.owner):
        return indistinguishable(before.as_contender(), after.as_contender())
    return bool(before.figure == after.figure and not before.superseded_by)


def _of_step(step: HistoryStep) -> Item:
    weight = max(step.before, step.after) / min(step.before, step.after)
    return Item(Topic.REGRESSION if step.is_slower else Topic.RECORD, weight, after=step.run_id, step=step)
