"""The public history of runs and operations."""

from django.db import models
from django.utils.functional import cached_property
from pydantic import TypeAdapter

from runs.manifests.provenance import Event
from runs.policy import states

EVENTS = TypeAdapter(list[Event])


class StoredEvent(models.Model):
    """Rows are only ever added."""

    kind = models.TextField()
    at = models.DateTimeField()
    reason = models.TextField()

    class Meta:
        abstract = True
        ordering = ["at", "kind"]
        constraints = [models.UniqueConstraint(fields=["subject", "at", "kind"], name="%(class)s_once")]

    @property
    def event(self) -> Event:
        return Event.model_validate({"kind": self.kind, "at": self.at, "reason": self.reason})


class RunEvent(StoredEvent):
    subject = models.ForeignKey("runs.Run", models.PROTECT, related_name="events", db_index=False)

    def __str__(self) -> str:
        return f"{self.subject_id} {self.kind}"


class OperationEvent(StoredEvent):
    subject = models.ForeignKey("runs.Operation", models.PROTECT, related_name="events", db_index=False)

    def __str__(self) -> str:
        return f"{self.subject_id} {self.kind}"


class WithHistory(models.Model):
    # Derived: a copy of the events, so that a page shows them without another query.
    history_json = models.TextField(blank=True)

    class Meta:
        abstract = True

    @cached_property
    def history(self) -> list[Event]:
        return EVENTS.validate_json(self.history_json) if self.history_json else []

    @property
    def retraction(self) -> Event | None:
        return states.in_force(self.history, "retracted")

    @property
    def dispute(self) -> Event | None:
        return states.in_force(self.history, "disputed")

    @property
    def withholding(self) -> Event | None:
        return states.in_force(self.history, "withheld")

    @property
    def vanishing(self) -> Event | None:
        return states.in_force(self.history, "vanished")

    @property
    def warning(self) -> Event | None:
        return states.in_force(self.history, "warned")
