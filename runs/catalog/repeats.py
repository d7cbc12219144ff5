"""Entries that the catalog already has. They add no run, but may know more about one."""

from collections.abc import Iterator
from datetime import datetime

from runs.catalog import rows
from runs.catalog.derive.changes import Change, compare
from runs.catalog.derive.succession import measured_at
from runs.manifests.entry import Entry
from runs.manifests.provenance import Restatement
from runs.models import Run

Repeat = tuple[Entry, Run]


def split_repeats(entries: list[Entry]) -> tuple[list[Entry], list[Repeat]]:
    """The new entries, each once, and the others with the run that they repeat."""
    keyed = [(rows.undated_key(entry), entry) for entry in entries]
    runs = Run.objects.defer("spec", "metadata")
    by_id = {run.id: run for run in runs.filter(id__in=[entry.run.id for entry in entries])}
    undated = runs.filter(undated_key__gt="", undated_key__in={key for key, _ in keyed if key})
    by_figures = {run.undated_key: run for run in undated}
    fresh: dict[str, Entry] = {}
    repeats = []
    for key, entry in keyed:
        if run := by_id.get(entry.run.id) or by_figures.get(key):
            repeats.append((entry, run))
        else:
            fresh.setdefault(key or entry.run.digest, entry)
    return list(fresh.values()), repeats


def provenance_changes(repeats: list[Repeat], now: datetime) -> Iterator[Change]:
    for entry, run in repeats:
        if (run.source_id, run.owner) != (entry.source.slug, entry.provenance.owner or ""):
            continue
        if entry.provenance.undated and not entry.published_at:
            yield from _restate(entry, run, now)
        elif _knows_more(entry, run):
            yield from compare(run, rows.run_columns(entry))


def _knows_more(entry: Entry, run: Run) -> bool:
    """A later upstream commit does, such as that the problem has changed. An earlier one does not."""
    incoming, known = entry.provenance.imported, run.provenance.imported
    if incoming is None or run.digest != entry.run.digest or run.provenance == entry.provenance:
        return False
    return known is None or (known.at, known.depth) <= (incoming.at, incoming.depth)


def _restate(entry: Entry, run: Run, now: datetime) -> Iterator[Change]:
    """A file that has gone back to an earlier figure makes that run current again, unless the file is the older."""
    if run.superseded_by is None:
        return
    current = Run.objects.get(source=run.source_id, owner=run.owner, external_id=run.external_id, superseded_by=None)
    if entry.run.observed_at >= measured_at(current):
        restated = Restatement(observed_at=entry.run.observed_at, at=now)
        provenance = run.provenance.model_copy(update={"restated": restated})
        yield from compare(run, {"provenance_json": rows.provenance_text(provenance)})
