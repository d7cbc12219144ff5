"""Released names, kept where they were. They live in runs.catalog.lifecycle."""

from runs.catalog.lifecycle import append_event as record_event
from runs.catalog.lifecycle import restore, retract

__all__ = ["record_event", "restore", "retract"]
