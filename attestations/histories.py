"""A moderator adds to the public history of runs and operations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from accounts import audit
from accounts.action_results import ActionResult, decide_each
from accounts.models import User
from accounts.parties import Refused, check_own_case
from attestations.own_cases import parties_to, refuse_or_disclose
from kernelindex.lib.batches import batched
from runs.catalog.derive.history import Subjects
from runs.catalog.lifecycle import append_event, append_second_reason, disclose_own_case
from runs.catalog.transactions import writing
from runs.manifests.provenance import EventKind
from runs.models import Operation, Run

MODERATE_RUN = "runs.moderate_run"
WARN_OPERATION = "runs.warn_operation"


@dataclass(frozen=True)
class Wording:
    button: str
    done: str


EVENTS: dict[EventKind, Wording] = {
    "disputed": Wording("Mark as disputed", "Marked as disputed"),
    "dispute_closed": Wording("Close the dispute", "The dispute was closed"),
    "retracted": Wording("Retract", "Retracted"),
    "restored": Wording("Restore", "Restored"),
    "withheld": Wording("Withhold source text and artifacts", "Its files were withheld"),
    "released": Wording("Show source text and artifacts again", "Its files were released"),
    "warned": Wording("Put up a warning", "The warning was put up"),
    "warning_removed": Wording("Take down the warning", "The warning was taken down"),
    "cleared": Wording("Clear for ranking", "Cleared for ranking"),
    "held_again": Wording("Hold for review again", "Held for review again"),
}


def moderate_runs(actor: User, run_ids: list[UUID], kind: EventKind, reason: str) -> ActionResult:
    audit.require(actor, MODERATE_RUN)
    refusals = []
    with writing():
        own = _own_cases(actor, run_ids, kind)
        changed, repeated = add_to_history(actor, Run, list(set(run_ids) - set(own)), kind, reason)
        try:
            with transaction.atomic():
                own_changed, own_repeated = add_to_history(actor, Run, own, kind, reason)
                refuse_or_disclose(actor, MODERATE_RUN, EVENTS[kind].done, own_changed + own_repeated)
            changed, repeated = changed + own_changed, repeated + own_repeated
        except Refused as why:
            refusals = [f"Run {run_id} was not changed. {why}" for run_id in own]
    remarks = list(_still_in_the_way(changed, kind))
    if repeated:
        remarks.append(f"Already {kind}, so only your reason was added to the history: {len(repeated):,}.")
    return ActionResult(len(changed) + len(repeated), refusals, remarks)


def _own_cases(actor: User, run_ids: list[UUID], kind: EventKind) -> list[UUID]:
    own = [run_id for run_id, user_id in parties_to(run_ids).items() if user_id == actor.id]
    if kind != "retracted":
        return own
    # Any user may retract what they submitted, but not its rerun, and cannot reword a retraction.
    beyond_a_user = Run.objects.filter(Q(owner="") | Q(is_retracted=True)).values_list("id", flat=True)
    return [run_id for batch in batched(own) for run_id in beyond_a_user.filter(id__in=batch)]


def moderate_operations(actor: User, operations: list[Operation], kind: EventKind, reason: str) -> ActionResult:
    audit.require(actor, WARN_OPERATION)

    @writing()
    def decide(operation: Operation) -> bool:
        changed, _ = add_to_history(actor, Operation, [operation.pk], kind, reason)
        submitted = operation.runs.exclude(owner="").values_list("id", flat=True)
        if changed and check_own_case(actor, WARN_OPERATION, parties_to(submitted).values()):
            disclose_own_case(Operation, changed, EVENTS[kind].done)
        return bool(changed)

    return decide_each(operations, decide, lambda operation: f"{operation.title} was not changed.")


def add_to_history(
    actor: User, model: Subjects, keys: list[Any], kind: EventKind, reason: str
) -> tuple[list[Any], list[Any]]:
    """The keys of the rows whose state changed, and of those that were in it already and got a second reason."""
    changed = append_event(model, keys, kind, reason)
    repeated = append_second_reason(model, set(keys) - set(changed), kind, reason)
    audit.log(actor, kind, model, changed + repeated, reason)
    return changed, repeated


_IN_THE_WAY: dict[EventKind, tuple[Q, str]] = {
    "restored": (Q(superseded_by__isnull=False), "Still out of ranks and lists, as superseded"),
    "released": (
        Q(implementation__source_file__is_withheld=True)
        | Q(samples_file__is_withheld=True)
        | Q(logs_file__is_withheld=True),
        "Still without a file, since another withheld run has it too",
    ),
}


def _still_in_the_way(run_ids: list[UUID], kind: EventKind) -> Iterator[str]:
    if kind in _IN_THE_WAY:
        condition, sentence = _IN_THE_WAY[kind]
        if count := sum(Run.objects.filter(condition, id__in=batch).count() for batch in batched(run_ids)):
            yield f"{sentence}: {count:,}."
