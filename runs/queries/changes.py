"""What the catalog has learnt since an instant: broken records, new runs and corrections."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from uuid import UUID

from django.db.models import OuterRef, Subquery

from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.models import Device, OperationTerm, PublishedCount, Run, RunEvent, Source
from runs.models.run_queries import OF_A_PROJECT
from runs.vocabulary.models.tags import TAG_PREFIX

_WITH_NAMES = KeyedQuery(lambda: Run.objects.filter(Among("id")).for_lists().select_related("implementation__project"))


@dataclass(frozen=True)
class BrokenRecord:
    run: Run
    beaten: Run


@dataclass(frozen=True)
class Arrival:
    """All that one source published on one UTC day."""

    source: Source
    at: datetime
    runs: int
    first_records: int
    operations: int
    gpus: list[str]


@dataclass(frozen=True)
class Correction:
    run: Run
    at: datetime
    # For a retraction.
    reason: str | None = None
    successor: UUID | None = None


def broken_records(start: datetime, most: int) -> list[BrokenRecord]:
    """The listed runs that beat a record, the last to be published first."""
    breakers = Run.objects.listed().records().filter(beaten_figure__isnull=False, published_at__gte=start)
    newest = breakers.order_by("-published_at", "-record_at", "-id").values_list("id", flat=True)[:most]
    runs = _WITH_NAMES(list(newest))
    # Only the beaten figure is stored. Of several runs that have it, the first held the record, since a tie beats none.
    groups, figures = {run.group_id for run in runs}, {run.beaten_figure for run in runs}
    equals = Run.objects.filter(group__in=groups, figure__in=figures).values_list("id", flat=True)
    holders: dict[tuple[str, float | None], list[Run]] = defaultdict(list)
    for run in sorted(_WITH_NAMES.by_key(list(equals)).values(), key=_claim_to_record):
        holders[run.group_id, run.figure].append(run)
    runs.sort(key=lambda run: (run.published_at, run.record_at, run.id), reverse=True)
    return [
        BrokenRecord(run, beaten=next(other for other in holders[run.group_id, run.beaten_figure] if other != run))
        for run in runs
    ]


def _claim_to_record(run: Run) -> tuple[object, ...]:
    return not run.counts_in_history, run.record_at is None, run.counts_from, run.digest


def arrivals(start: datetime) -> list[Arrival]:
    """Each day is counted whole, also the one in which `start` falls."""
    days: dict[tuple[str, date], list[PublishedCount]] = defaultdict(list)
    for part in PublishedCount.objects.filter(day__gte=start.astimezone(UTC).date()):
        days[part.source, part.day].append(part)
    sources, gpus = Source.objects.in_bulk(), dict(Device.objects.values_list("slug", "name"))
    found = [
        Arrival(
            source=sources[slug],
            at=max(part.last_published_at for part in day),
            runs=sum(part.runs for part in day),
            first_records=sum(part.first_records for part in day),
            operations=len({part.operation for part in day}),
            gpus=sorted({gpus[part.device] for part in day}),
        )
        for (slug, _), day in sorted(days.items())
    ]
    return [arrival for arrival in found if arrival.at >= start]


def corrections(start: datetime, most: int) -> list[Correction]:
    """Newest first. A run that has been restored is left out, and so is one that came with its successor.

    A project's next commit corrects nothing, and what is off its main branch was never listed.
    """
    events = RunEvent.objects.filter(kind="retracted", at__gte=start, subject__is_retracted=True)
    events = events.filter(subject__is_off_main=False)
    retracted = list(events.order_by("-at", "subject").values_list("subject", "at", "reason")[:most])
    replaced_at = Subquery(Run.objects.filter(id=OuterRef("supersedes")).values("published_at"))
    successors = Run.objects.filter(published_at__gte=start, supersedes__isnull=False, published_at__gt=replaced_at)
    successors = successors.exclude(OF_A_PROJECT)
    superseded = list(successors.order_by("-published_at", "id").values_list("supersedes", "published_at", "id")[:most])
    runs = _WITH_NAMES.by_key([row[0] for row in (*retracted, *superseded)])
    found = [Correction(runs[run_id], at, reason=reason) for run_id, at, reason in retracted]
    found += [Correction(runs[run_id], at, successor=successor) for run_id, at, successor in superseded]
    return sorted(found, key=lambda correction: correction.at, reverse=True)[:most]


def model_tags(operations: Collection[str]) -> dict[str, list[str]]:
    """By operation, the models that its source has tagged it with."""
    terms = OperationTerm.objects.filter(operation__in=operations, term__startswith=TAG_PREFIX)
    tags = defaultdict(list)
    for operation, term in sorted(terms.values_list("operation", "term")):
        tags[operation].append(term.removeprefix(TAG_PREFIX))
    return tags
