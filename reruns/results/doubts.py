"""A rerun follows what becomes of its runner and its original. runs.policy.rerun_doubts says what each doubt costs."""

import json
from collections.abc import Collection, Iterator

from django.db.models import QuerySet

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, compare
from kernelindex.lib.db.keyed import Among, KeyedQuery
from reruns.models import Rerun
from reruns.results.verdicts import INCONCLUSIVE
from runs.catalog.derive.succession import arrivals_of
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import Run
from runs.policy.states import in_force

_reruns_in = KeyedQuery(lambda: Run.objects.filter(Among("group"), source=RERUN_SOURCE).values_list("id"))
_reruns_of_runs_in = KeyedQuery(
    lambda: Rerun.objects.filter(Among("original__group"), run__source=RERUN_SOURCE).values_list("run")
)


def doubt_changes_around(groups: Collection[str]) -> Iterator[Change]:
    """Of the reruns that are in these groups, or whose originals are."""
    for ids in batched(_reruns_in.column(groups) | _reruns_of_runs_in.column(groups)):
        yield from doubt_changes(Run.objects.filter(id__in=ids))


def doubt_changes(runs: QuerySet[Run]) -> Iterator[Change]:
    texts = [f"{run}{column}" for run in ("", "as_rerun__original__") for column in ("spec", "metadata")]
    linked = runs.select_related("as_rerun__original", "as_rerun__runner").defer(*texts)
    links = {run: getattr(run, "as_rerun", None) for run in linked.prefetch_related("as_rerun__original__events")}
    successors = {run: link.original.superseded_by for run, link in links.items() if link}
    arrivals = arrivals_of(set(filter(None, successors.values())))
    for run, link in links.items():
        doubts = _doubts(link) if run.source_id == RERUN_SOURCE else {}
        reasons = {code: reason for code, reason in doubts.items() if reason}
        successor = successors.get(run)
        columns = {
            "doubt_codes": " ".join(doubts),
            "doubt_reasons_json": json.dumps(reasons) if reasons else "",
            "original_superseded_at": arrivals.get(successor) if successor else None,
        }
        yield from compare(run, columns)


def _doubts(rerun: Rerun | None) -> dict[str, str]:
    """Each code with the reason that someone gave, if anyone did."""
    if rerun is None:
        return {"runner_unknown": ""}
    doubts, original = {}, rerun.original
    if rerun.runner is None:
        doubts["runner_unknown"] = ""
    elif rerun.runner.revoked_at:
        doubts["runner_revoked"] = rerun.runner.revocation_reason
    if rerun.verdict == INCONCLUSIVE:
        doubts["inconclusive"] = ""
    if original.is_held:
        doubts["original_held"] = ""
    if original.superseded_by:
        doubts["original_superseded"] = ""
    if original.problem_changed:
        doubts["problem_changed"] = ""
    # From the events themselves, so that a check of the catalog does not rest on the copy that it is checking.
    history = [stored.event for stored in original.events.all()]
    for state in ("retracted", "disputed", "warned"):
        if event := in_force(history, state):
            doubts[f"original_{state}"] = event.reason
    return doubts
