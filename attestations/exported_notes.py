"""Public notes on their way into an export, and back from one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from attestations.models import Note
from attestations.notes import measurement_columns
from runs.manifests.notes import NoteMeasurement, PublicNote


def read_notes(run_ids: list[UUID]) -> dict[UUID, list[PublicNote]]:
    found = defaultdict(list)
    for note in Note.objects.public().filter(run__in=run_ids).select_related("author").order_by("created_at", "id"):
        found[note.run_id].append(
            PublicNote(
                type=note.kind,
                body=note.body,
                evidence_url=note.evidence_url or None,
                observed_ns=note.observed_ns,
                environment_summary=note.environment or None,
                measurement=note.result and NoteMeasurement(comparison=note.comparison, result=note.result),
                author=note.credited_name or None,
                at=note.created_at,
            )
        )
    return found


def store_notes(notes: Mapping[UUID, Sequence[PublicNote]]) -> None:
    """Adds those that are missing. A known one is left as it is, so that an old export undoes no hiding."""
    known = set(Note.objects.filter(run__in=notes).values_list("run", "created_at"))
    Note.objects.bulk_create(
        Note(
            run_id=run_id,
            kind=note.type,
            body=note.body,
            evidence_url=note.evidence_url or "",
            observed_ns=note.observed_ns,
            environment=note.environment_summary or "",
            restored_name=note.author or "",
            created_at=note.at,
            **measurement_columns(note.measurement),
        )
        for run_id, own in notes.items()
        for note in own
        if (run_id, note.at) not in known
    )
