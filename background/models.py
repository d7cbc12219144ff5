from django.db import models
from django.db.models import Q
from django.utils import timezone


class Task(models.Model):
    """Work that is still to do, or that was given up. The row goes when the work is done."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FAILED = "failed"

    kind = models.TextField()
    queue = models.TextField()
    arguments = models.JSONField(default=dict)
    # Two unfinished tasks never share a key.
    key = models.TextField(blank=True)
    state = models.TextField(choices=State, default=State.WAITING)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ["view"]
        permissions = [("start_task", "Can start routine tasks")]
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=Q(key__gt="") & ~Q(state="failed"), name="task_once")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


def unfinished() -> models.QuerySet[Task]:
    return Task.objects.exclude(state=Task.State.FAILED)


def due() -> models.QuerySet[Task]:
    """Includes running tasks, since their process may have died. Only a task's lock tells."""
    return unfinished().filter(due_at__lte=timezone.now()).order_by("due_at", "id")
