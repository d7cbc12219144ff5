"""The reruns' share of `recompute_ranks` and `verify_catalog`."""

from collections.abc import Iterable, Iterator

from django.db.models import Q

from kernelindex.lib.batches import batched, in_batches
from kernelindex.lib.db.changes import Change
from reruns.models import Rerun
from reruns.results.doubts import doubt_changes
from reruns.results.linking import confirmation_changes, rerun_columns, verdict_changes
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import Confirmation, Run


def rerun_changes() -> Iterator[Iterable[Change]]:
    """Each rerun's verdict from its signed result, then the confirmations and the doubts that follow."""
    yield [Change("delete", rerun) for rerun in Rerun.objects.exclude(run__source=RERUN_SOURCE)]
    for runs in in_batches(Run.objects.filter(source=RERUN_SOURCE).select_related("logs_file")):
        yield verdict_changes(runs)
    stored = {*Rerun.objects.values_list("pk", flat=True), *Confirmation.objects.values_list("pk", flat=True)}
    yield from map(confirmation_changes, batched(stored))
    is_undoubted = Q(doubt_codes="", doubt_reasons_json="", original_superseded_at=None)
    concerned = Run.objects.filter(Q(source=RERUN_SOURCE) | ~is_undoubted)
    for runs in in_batches(concerned.only("id")):
        yield doubt_changes(Run.objects.filter(id__in=[run.id for run in runs]))


def damaged_results() -> Iterator[str]:
    for reruns in in_batches(Rerun.objects.select_related("run__logs_file")):
        for rerun in reruns:
            if rerun_columns(rerun.run) is None:
                yield f"{rerun}: its signed result is missing, is not intact, or is not this run's"
