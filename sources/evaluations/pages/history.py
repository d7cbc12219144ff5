"""How an evaluation's runs arrived, and what became of them. The database counts them, so none is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple, Self

from django.db.models import Count, Exists, Max, Min, OuterRef, Q

from runs.models import RunEvent
from runs.models.run_queries import RunQuerySet

State = Literal["current", "partly_retracted", "retracted", "off_main"]
EventKind = Literal["retracted", "withheld", "disputed"]
_MOST_REASONS = 5
_MOST_FILES = 20


class File(NamedTuple):
    """The runs that were published at one moment. A result that an earlier file had given stays with that file."""

    published_at: datetime
    commit: str
    runs: int
    superseded: int
    # These three are of the runs that are not superseded.
    retracted: int
    withheld: int
    disputed: int
    first_observed: datetime
    last_observed: datetime
    # How many name no date.
    undated: int

    @property
    def listed(self) -> int:
        return self.runs - self.superseded - self.retracted


class Event(NamedTuple):
    """Something that was done to some of its runs for one reason, and still holds."""

    kind: EventKind
    reason: str
    at: datetime
    runs: int


@dataclass(frozen=True)
class History:
    # The newest first, without those from a project's other branches.
    files: Sequence[File]
    # The latest few of each kind, the newest first.
    events: Sequence[Event]

    @classmethod
    def of(cls, runs: RunQuerySet) -> Self:
        on_main = runs.filter(is_off_main=False)
        counted = on_main.values("published_at", "commit").annotate(
            runs=Count("id"),
            superseded=Count("id", filter=Q(superseded_by__isnull=False)),
            retracted=Count("id", filter=Q(superseded_by=None, is_retracted=True)),
            withheld=Count("id", filter=Q(superseded_by=None, is_withheld=True)),
            disputed=Count("id", filter=Q(superseded_by=None, is_disputed=True)),
            first_observed=Min("observed_at"),
            last_observed=Max("observed_at"),
            undated=Count("id", filter=Q(undated_key__gt="")),
        )
        files = sorted((File(**row) for row in counted), reverse=True)
        latest, events = on_main.filter(superseded_by=None), []
        if any(file.retracted for file in files):
            events += _events("retracted", latest.filter(is_retracted=True))
        if any(file.withheld for file in files):
            events += _events("withheld", latest.filter(is_withheld=True))
        if any(file.disputed for file in files):
            events += _events("disputed", latest.filter(is_disputed=True))
        return cls(files, sorted(events, key=lambda event: event.at, reverse=True))

    @cached_property
    def listed(self) -> int:
        return sum(file.listed for file in self.files)

    @cached_property
    def withheld(self) -> int:
        return sum(file.withheld for file in self.files)

    @cached_property
    def retracted(self) -> int:
        return sum(file.retracted for file in self.files)

    @cached_property
    def counted_files(self) -> list[File]:
        """Those that today's figures are from."""
        return [file for file in self.files if file.listed]

    @property
    def latest_files(self) -> Sequence[File]:
        return self.files[:_MOST_FILES]

    @property
    def state(self) -> State:
        if not self.files:
            return "off_main"
        if not self.retracted:
            return "current"
        return "partly_retracted" if self.listed else "retracted"

    @property
    def measured_in_words(self) -> str:
        """Such as "2026-03-01 to 2026-03-04"."""
        files = self.counted_files or self.files
        dated = [file for file in files if not file.undated]
        if not dated:
            return "not stated"
        words = _days(min(file.first_observed for file in dated), max(file.last_observed for file in dated))
        return words if dated == files else f"{words}; not stated for some runs"

    @property
    def published_in_words(self) -> str:
        files = self.counted_files or self.files
        return _days(files[-1].published_at, files[0].published_at) if files else "only from other branches"


def _events(kind: EventKind, runs: RunQuerySet) -> list[Event]:
    of_kind = RunEvent.objects.filter(kind=kind, subject__in=runs.values("id"))
    # A run that was restored and retracted again has two reasons, of which the later holds.
    later = RunEvent.objects.filter(kind=kind, subject=OuterRef("subject"), at__gt=OuterRef("at"))
    reasons = of_kind.exclude(Exists(later)).values_list("reason").annotate(latest=Max("at"), runs=Count("subject"))
    return [Event(kind, *row) for row in reasons.order_by("-latest", "runs")[:_MOST_REASONS]]


def _days(first: datetime, last: datetime) -> str:
    return " to ".join(dict.fromkeys(f"{moment:%Y-%m-%d}" for moment in (first, last)))
