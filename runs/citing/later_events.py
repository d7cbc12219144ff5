"""What has happened to the runs of a cited table. The runs themselves say so, even if the table is gone."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import Q

from kernelindex.lib.batches import batched
from runs.citing.tables import Row
from runs.manifests.provenance import Event
from runs.models import Run
from runs.models.run_queries import HELD

_HAS_EVENTS = Q(is_retracted=True) | Q(is_disputed=True) | Q(superseded_by__isnull=False) | HELD
_COLUMNS = ("history_json", "superseded_by", "faster_than_possible", "is_cleared")


def runs_with_events(run_ids: Iterable[str]) -> dict[str, Run]:
    """By id, those that are retracted, disputed, superseded or held for review today."""
    return {
        str(run.id): run
        for batch in batched(run_ids)
        for run in Run.objects.filter(_HAS_EVENTS, id__in=batch).only(*_COLUMNS)
    }


def why_delisted(run: Run) -> str:
    """Completes "It was …". Empty if the run still counts, as a disputed one does."""
    if run.retraction:
        return event_in_words(run.retraction)
    if run.superseded_by:
        return "superseded by a newer run"
    return "held for review" if run.is_held else ""


def event_in_words(event: Event) -> str:
    """Such as "disputed on 2027-01-01: A cold cache"."""
    return f"{event.kind} on {event.at:%Y-%m-%d}: {event.reason.rstrip('.')}"


def sentences_about(row: Row, run_ids: Sequence[str], words_by_run: Mapping[str, str]) -> list[str]:
    """Such as "2 of its runs were held for review.", of those of these runs that have words."""
    counts = Counter(words_by_run[run] for run in run_ids if words_by_run.get(run))
    if len(row.runs) == 1:
        return [f"Its run was {words}." for words in counts]
    return [f"{count:,} of its runs {'was' if count == 1 else 'were'} {words}." for words, count in counts.items()]
