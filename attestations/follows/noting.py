"""Notes what a catalog write changes, inside that write. A rebuild does not come by here, so it is no news."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, TextField, Value, When
from django.db.models.functions import Coalesce, NullIf

from attestations.follows.models import Follow, LeadChange, NewPoint, catalog_version
from attestations.follows.subjects import layer_of
from kernelindex.lib.batches import batched
from kernelindex.lib.db import bulk
from kernelindex.lib.db.changes import Change
from runs.models import FastestKnown, Run
from runs.models.manifests import FROM_ITS_DESCRIBER
from runs.vocabulary.primitives import PrimitiveCase


class Place(NamedTuple):
    """The columns of `News` that a run decides."""

    gpu: str
    operation: str
    layer: str
    project: str


class _Handover(NamedTuple):
    is_fastest_known: bool
    contest: str
    before: UUID | None
    after: UUID | None


def note_new_points(runs: Sequence[Run]) -> None:
    points = [run for run in runs if run.project_slug and not run.is_off_main]
    if points and Follow.objects.exists():
        version = catalog_version()
        rows = [
            NewPoint(version=version, run=run.id, project=run.project_slug, history_key=run.history_key)
            for run in points
        ]
        bulk.insert(NewPoint, rows)


def note_lead_changes(changes: Sequence[Change]) -> None:
    if not (changes and Follow.objects.exists()):
        return
    handovers = [*_of_records(changes), *_of_fastest_known(changes)]
    if not handovers:
        return
    places = places_of({run for each in handovers for run in (each.before, each.after) if run})
    version, rows = catalog_version(), []
    for each in handovers:
        former, current = places.get(each.before), places.get(each.after)
        place = current or former
        assert place
        projects = {"project": current.project if current else "", "former_project": former.project if former else ""}
        rows.append(LeadChange(version=version, **each._asdict(), **place._asdict() | projects))
    bulk.insert(LeadChange, rows)


def places_of(run_ids: Iterable[UUID]) -> dict[UUID | None, Place]:
    described_by = Case(When(FROM_ITS_DESCRIBER, then="implementation__project__slug"))
    project = Coalesce(NullIf("project_slug", Value("")), described_by, Value(""), output_field=TextField())
    places: dict[UUID | None, Place] = {}
    for batch in batched(run_ids):
        runs = Run.objects.filter(id__in=batch).annotate(project=project)
        for run, gpu, operation, case, slug in runs.values_list(
            "id", "device", "operation", "group__workload__case_key", "project"
        ):
            places[run] = Place(gpu, operation, layer_of(PrimitiveCase.from_key(case)) if case else "", slug)
    return places


def _of_records(changes: Sequence[Change]) -> Iterator[_Handover]:
    # By group.
    winners: dict[str, UUID] = {}
    losers: dict[str, UUID] = {}
    for change in changes:
        if not isinstance(run := change.row, Run):
            continue
        if (change.action == "insert" and run.holds_record) or change.columns.get("holds_record"):
            winners[run.group_id] = run.id
        elif "holds_record" in change.columns:
            losers[run.group_id] = run.id
    for group in winners | losers:
        yield _Handover(is_fastest_known=False, contest=group, before=losers.get(group), after=winners.get(group))


def _of_fastest_known(changes: Sequence[Change]) -> Iterator[_Handover]:
    for change in changes:
        if not isinstance(row := change.row, FastestKnown):
            continue
        if change.action == "insert":
            yield _Handover(is_fastest_known=True, contest=str(row.id), before=None, after=row.best_id)
        elif change.action == "delete":
            yield _Handover(is_fastest_known=True, contest=str(row.id), before=row.best_id, after=None)
        elif "best_id" in change.columns:
            yield _Handover(
                is_fastest_known=True, contest=str(row.id), before=row.best_id, after=change.columns["best_id"]
            )
