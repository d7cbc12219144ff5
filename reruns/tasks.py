from datetime import timedelta

from background.kinds import ON_EACH_TICK, TaskKind, declare
from reruns.jobs.dispatch import dispatch_if_needed
from reruns.jobs.queueing import queue_by_schedule

ON_EACH_TICK.append(dispatch_if_needed)
declare(
    TaskKind("schedule reruns", queue_by_schedule, every=timedelta(hours=1), button="Queue stale and disputed runs")
)
