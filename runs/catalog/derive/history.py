"""The state that their events leave runs, operations and files in."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from django.db.models import Exists, OuterRef

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, apply, compare
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.manifests.provenance import Event, EventKind
from runs.models import Artifact, Confirmation, Operation, OperationEvent, PublicExport, Run, RunEvent
from runs.models.history import EVENTS
from runs.policy.states import in_force

Subjects = type[Run] | type[Operation]

_EVENT_TABLES: dict[Subjects, Any] = {Run: RunEvent, Operation: OperationEvent}
_RUN_FLAGS: dict[str, EventKind] = {
    "is_retracted": "retracted",
    "is_disputed": "disputed",
    "is_withheld": "withheld",
    "is_vanished": "vanished",
    "is_cleared": "cleared",
}
_EVENTS_OF = {
    Run: KeyedQuery(lambda: RunEvent.objects.filter(Among("subject"))),
    Operation: KeyedQuery(lambda: OperationEvent.objects.filter(Among("subject"))),
}
_SUBJECTS = {
    Run: KeyedQuery(lambda: Run.objects.filter(Among("id")).only("group", "history_json", *_RUN_FLAGS)),
    Operation: KeyedQuery(lambda: Operation.objects.filter(Among("slug"))),
}
_GROUPS_NAMING = (
    KeyedQuery(lambda: Run.objects.filter(Among("implementation__source_file")).values_list("group")),
    KeyedQuery(lambda: Run.objects.filter(Among("samples_file")).values_list("group")),
)


def add_events(model: Subjects, events: Collection[tuple[Any, Event]]) -> set[str]:
    """Store the events that are new, each for the row with that key. Returns the groups to rank again."""
    if not events:
        return set()
    table = _EVENT_TABLES[model]
    table.objects.bulk_create([table(subject_id=key, **dict(event)) for key, event in events], ignore_conflicts=True)
    changes = apply(history_changes(model, {key for key, _ in events}))
    groups = {change.row.group_id for change in changes if isinstance(change.row, Run)}
    if reruns := [change.row.pk for change in changes if "is_retracted" in change.columns]:
        groups.update(Confirmation.objects.filter(rerun__in=reruns).values_list("run__group_id", flat=True))
    if any("is_withheld" in change.columns for change in changes):
        PublicExport.objects.all().delete()
        Artifact.objects.bulk_create(map(Artifact, _withheld_digests()), ignore_conflicts=True)
        groups |= groups_naming([change.row.pk for change in apply(withholding_changes())])
    return groups


def history_changes(model: Subjects, keys: Collection[Any]) -> Iterator[Change]:
    histories: dict[Any, list[Event]] = defaultdict(list)
    for stored in _EVENTS_OF[model](keys):
        histories[stored.subject_id].append(stored.event)
    flags = _RUN_FLAGS if model is Run else {}
    for subject in _SUBJECTS[model](keys):
        history = histories[subject.pk]
        derived = {flag: bool(history) and in_force(history, state) is not None for flag, state in flags.items()}
        yield from compare(subject, {"history_json": EVENTS.dump_json(history).decode() if history else "", **derived})


def withholding_changes() -> Iterator[Change]:
    withheld = _withheld_digests()
    marked = set(Artifact.objects.filter(is_withheld=True).values_list("digest", flat=True))
    for digests in batched(withheld ^ marked):
        for artifact in Artifact.objects.filter(digest__in=digests).defer("content"):
            yield from compare(artifact, {"is_withheld": artifact.digest in withheld})


def groups_naming(digests: Collection[str]) -> set[str]:
    """The groups with a run whose evidence level depends on one of these files."""
    return {key for batch in batched(digests) for naming in _GROUPS_NAMING for key in naming.column(batch)}


def _withheld_digests() -> set[str]:
    runs = Run.objects.filter(is_withheld=True)
    named = runs.values_list("implementation__source_file", "samples_file", "logs_file")
    # A problem that came with a run goes with it. An upstream's stays, whatever someone has timed against it.
    upstream = Run.objects.filter(source__kind="upstream", operation=OuterRef("operation"))
    problems = runs.exclude(Exists(upstream)).values_list("group__workload__revision__reference_file")
    return {digest for digests in (*named, *problems) for digest in digests if digest}
