"""What can happen to a published run or an operation. Neither ever changes; its history grows."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.utils import timezone

from kernelindex.lib.batches import batched
from runs.catalog.derive.history import Subjects, add_events
from runs.catalog.derive.standings import rank_groups
from runs.catalog.transactions import writing
from runs.manifests.provenance import Event, EventKind
from runs.models import Run
from runs.policy.states import is_second_reason, would_change


def retract(run: Run, reason: str) -> bool:
    """Take a run out of ranks, records and lists. Its page stays and gives the reason. False if already so."""
    return bool(append_event(Run, [run.id], "retracted", reason))


def restore(run: Run, reason: str) -> bool:
    return bool(append_event(Run, [run.id], "restored", reason))


def disclose_own_case(model: Subjects, keys: Iterable[Any], decision: str) -> None:
    """Say in the public history that a party made this decision, such as "Approved for publication"."""
    sentence = f"{decision} by a moderator who is a party to it, as the site had nobody else to decide."
    append_event(model, keys, "self_moderated", sentence)


def append_event(model: Subjects, keys: Iterable[Any], kind: EventKind, reason: str) -> list[Any]:
    """Add an event to the history of each of these rows whose state it changes. Returns their keys."""
    return _append(model, keys, kind, reason, would_change)


def append_second_reason(model: Subjects, keys: Iterable[Any], kind: EventKind, reason: str) -> list[Any]:
    """The same for rows that are in that state on other grounds. Their notices then give this reason."""
    return _append(model, keys, kind, reason, is_second_reason)


def _append(
    model: Subjects, keys: Iterable[Any], kind: EventKind, reason: str, is_news: Callable[[list[Event], Event], bool]
) -> list[Any]:
    event = Event(kind=kind, at=timezone.now(), reason=reason.strip())
    changed: list[Any] = []
    groups: set[str] = set()
    with writing():
        for batch in batched(keys):
            events = [
                (subject.pk, _dated_after(event, subject.history))
                for subject in model.objects.filter(pk__in=batch).only("history_json")
                if is_news(subject.history, event)
            ]
            groups |= add_events(model, events)
            changed += [key for key, _ in events]
        rank_groups(groups, only_ranks_move=kind not in ("vanished", "reappeared"))
    return changed


def _dated_after(event: Event, history: list[Event]) -> Event:
    # The latest event decides, so it must sort last even where clocks disagree.
    if history and history[-1].at >= event.at:
        return event.model_copy(update={"at": history[-1].at + timedelta(microseconds=1)})
    return event
