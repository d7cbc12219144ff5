"""Entries that the catalog already has. They add no run, but may know more about one, or bring it back."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from kernelindex.lib.db.changes import Change, compare
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.catalog import rows
from runs.catalog.derive.succession import known_names, name_of, stored_versions
from runs.manifests.entry import Entry
from runs.manifests.provenance import Former, Provenance, Restatement
from runs.models import Run
from runs.policy.succession import Version, lines_of

Repeat = tuple[Entry, Run]

_by_id = KeyedQuery(lambda: Run.objects.filter(Among("id")).defer("spec", "metadata"))


def split_repeats(entries: list[Entry], known: Collection[str] | None = None) -> tuple[list[Entry], list[Repeat]]:
    """The new entries, each once, and the others with the run that they repeat.

    `known` are those of their external ids that a stored run has. A digest covers that id, so no other can repeat.
    """
    if known is None:
        known = known_names(entry.run.external_id for entry in entries)
    suspects = [entry for entry in entries if not entry.run.external_id or entry.run.external_id in known]
    by_id = _by_id.by_key([entry.run.id for entry in suspects])
    by_figures = _by_undated_key([entry for entry in suspects if entry.run.id not in by_id])
    fresh: dict[str, Entry] = {}
    repeats = []
    for entry in entries:
        key = "" if entry.run.id in by_id else rows.undated_key(entry)
        alike = by_figures.get(key)
        # A submitter may send a retracted file again, and an export may hold both of the runs that this gives.
        if alike and alike.owner and (alike.is_retracted or entry.published_at):
            alike = None
        if run := by_id.get(entry.run.id) or alike:
            repeats.append((entry, run))
        else:
            fresh.setdefault(key if key and not entry.published_at else entry.run.digest, entry)
    return list(fresh.values()), repeats


def _by_undated_key(entries: list[Entry]) -> dict[str, Run]:
    names = {key: entry.run.external_id for entry in entries if (key := rows.undated_key(entry))}
    if not names:
        return {}
    runs = Run.objects.filter(external_id__in=set(names.values()), undated_key__in=names).defer("spec", "metadata")
    return {run.undated_key: run for run in runs.order_by("-is_retracted", "published_at")}


def resubmitted(repeats: Iterable[Repeat]) -> list[Repeat]:
    """The retracted runs that their submitter has sent again under the same digest. Approval restores them."""
    return [(entry, run) for entry, run in repeats if run.is_retracted and run.owner and _is_said_anew(entry, run)]


def revivals(repeats: Iterable[Repeat], is_given: Callable[[Version], bool], now: datetime) -> dict[UUID, Restatement]:
    """The superseded runs that are current again for being given now.

    `is_given` tells what is given along with them, so that a file with two versions of a run keeps their order.
    """
    superseded = [(entry, run) for entry, run in repeats if run.superseded_by and not run.provenance.is_relayed]
    # A project's runs keep the order of their commits.
    candidates = [(entry, run) for entry, run in superseded if _is_said_anew(entry, run) and not run.project_slug]
    stored = stored_versions({run.external_id for _, run in candidates})
    revived = {}
    for entry, run in candidates:
        moment = entry.provenance.submitted_at or now
        namesakes = stored[name_of(run)]
        restatement = Restatement(observed_at=entry.run.observed_at, at=moment)
        again = _restated(namesakes[run], restatement)
        others = [
            _restated(version, Restatement(observed_at=version.observed_at, at=moment))
            if is_given(version)
            else version
            for version in namesakes.values()
            if version.id != run.id
        ]
        is_outdated = any(_is_from_an_earlier_commit(entry.provenance, other.provenance) for other in others)
        if not is_outdated and any(line[-1] is again for line in lines_of([again, *others])):
            revived[run.id] = restatement
    return revived


def provenance_changes(repeats: list[Repeat], is_given: Callable[[Version], bool], now: datetime) -> Iterator[Change]:
    revived = revivals(repeats, is_given, now)
    restored = {run.id for _, run in resubmitted(repeats)}
    for entry, run in repeats:
        is_back = run.id in restored or run.id in revived
        if not is_back and run.provenance_json == rows.provenance_text(entry.provenance):
            continue
        # A submitter's run comes back on the terms that they have just given.
        has_new_terms = run.id in restored or (run.owner and run.id in revived)
        former = _fuller(run.provenance.former, entry.provenance.former)
        if has_new_terms or _knows_more(entry, run) or _names_its_origin(entry, run):
            restated = entry.provenance.restated or revived.get(run.id) or run.provenance.restated
            provenance = entry.provenance.model_copy(update={"restated": restated})
        elif run.id in revived:
            provenance = run.provenance.model_copy(update={"restated": revived[run.id]})
        elif _is_sent_once_more(entry, run):
            provenance = run.provenance.model_copy(update={"resent_at": entry.provenance.submitted_at})
        elif former != run.provenance.former:
            provenance = run.provenance
        else:
            continue
        provenance = provenance.model_copy(update={"former": former})
        if provenance == run.provenance.model_copy(update={"imported": provenance.imported}):
            # Every run of a source whose upstream has a new commit. No other column rests on that.
            yield from compare(run, {"provenance_json": rows.provenance_text(provenance)})
            continue
        columns = rows.run_columns(replace(entry, provenance=provenance))
        # An undated entry repeats a run of another date, and any entry may state another primitive than the run has.
        kept = {"observed_at": run.observed_at, "faster_than_possible": run.faster_than_possible}
        yield from compare(run, columns | kept)


def _fuller(known: Former | None, given: Former | None) -> Former | None:
    """The TypeScript site never takes a supersession back, so an export that lacks it is an older one."""
    if known and given and not known.supersedes:
        return known.model_copy(update={"supersedes": given.supersedes})
    return known or given


def _names_its_origin(entry: Entry, run: Run) -> bool:
    """The run came as bare manifests, and now comes in the export that those were taken from."""
    return run.provenance.is_ready_made and entry.provenance.is_relayed and _is_same_party(entry, run)


def _is_same_party(entry: Entry, run: Run) -> bool:
    return (run.source_id, run.owner) == (entry.source.slug, entry.provenance.owner or "")


def _is_said_anew(entry: Entry, run: Run) -> bool:
    """An export only repeats what was said before."""
    return _is_same_party(entry, run) and not entry.published_at


def _is_sent_once_more(entry: Entry, run: Run) -> bool:
    """A current run must then outlast whatever its owner sent in between, which may not be approved yet."""
    sent_at, known = entry.provenance.submitted_at, run.provenance
    before = known.resent_at or known.submitted_at or run.published_at
    return run.is_listed and _is_said_anew(entry, run) and sent_at is not None and sent_at > before


def _restated(version: Version, restatement: Restatement) -> Version:
    return replace(
        version, provenance=version.provenance.model_copy(update={"restated": restatement, "resent_at": None})
    )


def _is_from_an_earlier_commit(incoming: Provenance, known: Provenance) -> bool:
    one, other = incoming.imported, known.imported
    return one is not None and other is not None and (one.at, one.depth) < (other.at, other.depth)


def _knows_more(entry: Entry, run: Run) -> bool:
    """A later upstream commit does, such as that the problem has changed. An earlier one does not."""
    if entry.provenance.imported is None or run.digest != entry.run.digest or not _is_same_party(entry, run):
        return False
    return run.provenance != entry.provenance and not _is_from_an_earlier_commit(entry.provenance, run.provenance)
