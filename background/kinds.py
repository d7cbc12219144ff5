"""What can be done in the background. Each app declares its own in a `tasks` module."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, get_args

Queue = Literal["default", "imports", "mail", "ranks"]
QUEUES: tuple[Queue, ...] = get_args(Queue)


class GiveUp(Exception):
    """Raised by a task that another attempt cannot help. Any other exception leads to a retry."""


class TryAgain(Exception):
    """Raised by a task for an expected, temporary fault. It is retried, and no traceback is logged."""


@dataclass(frozen=True)
class TaskKind:
    name: str
    # Takes the task's arguments by name. It must be safe to run again after a crash at any point.
    run: Callable[..., object]
    queue: Queue = "default"
    attempts: int = 5
    # Takes the last error, then the task's arguments.
    on_giving_up: Callable[..., object] | None = None
    every: timedelta | None = None
    # The label of the admin's button that starts it.
    button: str = ""


KINDS: dict[str, TaskKind] = {}
# Quick checks for work that has fallen due. Two may run at once.
ON_EACH_TICK: list[Callable[[], object]] = []


def declare(kind: TaskKind) -> TaskKind:
    KINDS[kind.name] = kind
    return kind
