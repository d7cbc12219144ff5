"""The reruns' share of `verify_catalog`."""

from collections.abc import Iterator

from kernelindex.lib.batches import in_batches
from reruns.models import Rerun
from reruns.results.linking import confirmations_among, derive_link
from runs.models import Confirmation


def find_differences() -> Iterator[str]:
    for reruns in in_batches(Rerun.objects.select_related("run__logs_file")):
        for rerun in reruns:
            link = derive_link(rerun.run)
            if link is None:
                yield f"{rerun}: its signed result is missing, is not intact, or is not this run's"
            for name, derived in (link or {}).items():
                if getattr(rerun, name) != derived:
                    yield f"{rerun}: {name} is {getattr(rerun, name)}, should be {derived}"
    stored = set(map(_facts, Confirmation.objects.all()))
    due = set(map(_facts, confirmations_among(Rerun.objects.all())))
    for facts in sorted(stored ^ due):
        fault = "is stored, and no enrolled runner's rerun gives it" if facts in stored else "is missing"
        yield f"run {facts[0]}: the confirmation by {facts[1]} {fault}"


def _facts(confirmation: Confirmation) -> tuple[str, ...]:
    return tuple(str(getattr(confirmation, name)) for name in ("run_id", "rerun_id", "runner_key", "device", "at"))
