"""What can happen to a published run or an operation. Neither ever changes; its history grows."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.utils import timezone

from kernelindex.lib.batches import batched
from runs.catalog.derive.history import Subjects, add_events
from runs.catalog.derive.standings import rank_groups
from runs.manifests.provenance import Event, EventKind
from runs.models import Run
from runs.policy.states import would_change
from runs.transactions import writing


def retract(run: Run, reason: str) -> bool:
    """Take a run out of ranks, records and lists. Its page stays and gives the reason. False if already so."""
    return bool(record_event(Run, [run.id], "retracted", reason))


def restore(run: Run, reason: str) -> bool:
    return bool(record_event(Run, [run.id], "restored", reason))


def record_event(model: Subjects, keys: Iterable[Any], kind: EventKind, reason: str) -> list[Any]:
    """Add an event to the history of each of these rows whose state it changes. Returns their keys."""
    event = Event(kind=kind, at=timezone.now(), reason=reason.strip())
    changed: list[Any] = []
    groups: set[str] = set()
    with writing():
        for batch in batched(keys):
            events = [
                (subject.pk, _placed_last(event, subject.history))
                for subject in model.objects.filter(pk__in=batch).only("history_json")
                if would_change(subject.history, event)
            ]
            groups |= add_events(model, events)
            changed += [key for key, _ in events]
        rank_groups(groups)
    return changed


def _placed_last(event: Event, history: list[Event]) -> Event:
    # The latest event decides, so it must sort last even where clocks disagree.
    if history and history[-1].at >= event.at:
        return event.model_copy(update={"at": history[-1].at + timedelta(microseconds=1)})
    return event
