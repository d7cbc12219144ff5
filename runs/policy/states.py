"""The states that a history of events leaves a run or an operation in."""

from collections.abc import Sequence

from runs.manifests.provenance import Event, EventKind

# The event that begins each state, and the one that ends it.
ENDED_BY: dict[EventKind, EventKind] = {
    "retracted": "restored",
    "disputed": "dispute_closed",
    "withheld": "released",
    "warned": "warning_removed",
    "vanished": "reappeared",
    "cleared": "held_again",
}
_BEGUN_BY = {end: start for start, end in ENDED_BY.items()}


def in_force(history: Sequence[Event], state: EventKind) -> Event | None:
    """The event that began this state, unless a later one has ended it."""
    for event in reversed(history):
        if event.kind in (state, ENDED_BY[state]):
            return event if event.kind == state else None
    return None


def would_change(history: Sequence[Event], event: Event) -> bool:
    if event.kind == "self_moderated":
        return True
    if event.kind in _BEGUN_BY:
        return in_force(history, _BEGUN_BY[event.kind]) is not None
    current = in_force(history, event.kind)
    # A warning is its text, so a new text replaces it.
    return current is None or (event.kind == "warned" and current.reason != event.reason)


def is_second_reason(history: Sequence[Event], event: Event) -> bool:
    """The state is in force already, on other grounds."""
    current = in_force(history, event.kind) if event.kind in ("retracted", "disputed", "withheld") else None
    return current is not None and current.reason != event.reason
