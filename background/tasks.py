from datetime import timedelta

from django.utils import timezone

from background import mail  # noqa: F401 (it declares a task)
from background.kinds import TaskKind, declare
from background.models import Task


def _forget_old_failures() -> None:
    Task.objects.filter(state=Task.State.FAILED, due_at__lt=timezone.now() - timedelta(days=30)).delete()


declare(TaskKind("forget old failed tasks", _forget_old_failures, every=timedelta(days=1)))
