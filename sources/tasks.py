from datetime import timedelta

from background.kinds import ON_EACH_TICK, TaskKind, declare
from sources.imports.scheduling import close_abandoned_imports, forget_old_checks, queue_due_imports
from sources.submissions.decisions import PUBLISH
from sources.submissions.drafts import READ, forget_old_drafts

__all__ = ["PUBLISH", "READ"]

ON_EACH_TICK += [queue_due_imports, close_abandoned_imports]
declare(TaskKind("forget old upstream checks", forget_old_checks, every=timedelta(days=1)))
declare(TaskKind("forget old drafts", forget_old_drafts, every=timedelta(days=1)))
