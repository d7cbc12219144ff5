"""Notes on a run's page and in its JSON."""

from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Window
from django.http import HttpRequest

from attestations.models import Note
from kernelindex.lib.web.links import url_to
from runs.manifests.fields import format_instant
from runs.models import Run
from runs.sections import Section

# Few enough that the longest notes keep a run page light.
NOTES_ON_RUN_PAGE = 5
NOTES_PER_PAGE = 50
NOTES_IN_JSON = 200


def public_notes(run: Run) -> QuerySet[Note]:
    return run.notes.all().public().select_related("author").order_by("-created_at", "-id")


def count_notes(run_ids: list[UUID]) -> dict[UUID, int]:
    return dict(Note.objects.public().filter(run__in=run_ids).values_list("run").annotate(Count("id")))


def note_json(note: Note) -> dict[str, Any]:
    return {
        "id": str(note.id),
        "type": note.kind,
        "body": note.body,
        "evidenceUrl": note.evidence_url or None,
        "observedNs": note.observed_ns,
        "environmentSummary": note.environment or None,
        "measurement": _measurement_json(note) if note.comparison else None,
        "author": note.author_name,
        "at": format_instant(note.created_at),
    }


def _measurement_json(note: Note) -> dict[str, str]:
    return {"comparison": note.comparison, "explanation": note.explanation, "url": url_to("api_note_result", note.id)}


def _context(request: HttpRequest, run: Run) -> dict[str, Any]:
    if not run.has_attestations:  # type: ignore[attr-defined]
        return {}
    # Window functions count all the notes in the query that fetches the newest few.
    totals = {kind: Window(Count("id", filter=Q(kind=kind))) for kind in Note.Kind.values}
    newest = list(public_notes(run).annotate(**totals)[:NOTES_ON_RUN_PAGE])
    counts = [(label, getattr(newest[0], kind)) for kind, label in Note.Kind.choices] if newest else []
    return {"notes": newest, "counts": counts, "total": sum(count for _, count in counts)}


def _json(run: Run) -> list[dict[str, Any]]:
    if not run.has_attestations:  # type: ignore[attr-defined]
        return []
    return list(map(note_json, public_notes(run).defer("result_json")[:NOTES_IN_JSON]))


NOTES = Section(
    key="attestations",
    json=_json,
    template="attestations/section.jinja",
    context=_context,
    has_any=lambda: Exists(Note.objects.filter(run=OuterRef("pk"))),
)
