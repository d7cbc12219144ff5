from datetime import timedelta

from background.kinds import ON_EACH_TICK, TaskKind, declare
from sources.imports.history import close_abandoned_imports
from sources.imports.scheduling import forget_old_checks, queue_due_imports
from sources.snapshots.scheduling import queue_monthly_snapshot
from sources.submissions import publishing  # noqa: F401 (it declares a task)
from sources.submissions.drafts import forget_old_drafts, shorten_old_previews

ON_EACH_TICK += [queue_due_imports, close_abandoned_imports, queue_monthly_snapshot]
declare(TaskKind("forget old upstream checks", forget_old_checks, every=timedelta(days=1)))
declare(TaskKind("forget old drafts", forget_old_drafts, every=timedelta(days=1)))
declare(TaskKind("shorten old previews", shorten_old_previews, every=timedelta(days=1)))
