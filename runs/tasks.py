from background.kinds import ON_EACH_TICK, TaskKind, declare
from background.queueing import enqueue
from runs.catalog import public_export
from runs.catalog.derive.rebuild import recompute_ranks

RECOMPUTE_RANKS = declare(TaskKind("recompute ranks", recompute_ranks, "ranks", button="Recompute all ranks"))
EXPORT = declare(TaskKind("export the catalog", public_export.make_public_export, "ranks"))


def _export_if_due() -> None:
    if public_export.is_due():
        enqueue(EXPORT, key=EXPORT.name)


ON_EACH_TICK.append(_export_if_due)
