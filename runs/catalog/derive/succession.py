"""Which run supersedes which."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime

from runs.catalog.derive.changes import Change, compare
from runs.models import Run

_Age = tuple[datetime, int, datetime, str]


def succession_changes(external_ids: Collection[str]) -> Iterator[Change]:
    """Chain the runs of each source, owner and external id by when they were measured, not by when they came."""
    lineages: dict[tuple[str, str, str], list[Run]] = defaultdict(list)
    known = Run.objects.filter(external_id__in=set(external_ids) - {""})
    # Nearly every run is alone in its line, and need not be loaded to learn that.
    rows = list(known.values_list("external_id", "supersedes", "superseded_by"))
    uses = Counter(name for name, _, _ in rows)
    shared = {name for name, *links in rows if uses[name] > 1 or any(links)}
    for run in Run.objects.filter(external_id__in=shared).defer("spec", "metadata"):
        lineages[run.source_id, run.owner, run.external_id].append(run)
    for lineage in lineages.values():
        if len(lineage) > 1:
            _sort_by_age(lineage)
        ids = [None, *(run.id for run in lineage), None]
        for index, run in enumerate(lineage):
            yield from compare(run, {"supersedes": ids[index], "superseded_by": ids[index + 2]})


def measured_at(run: Run) -> datetime:
    # `observedAt` can be pinned to a later commit for the sake of its digest; the recording commit never is.
    recorded, restated = run.provenance.recorded, run.provenance.restated
    return recorded.at if recorded else restated.observed_at if restated else run.observed_at


def _sort_by_age(lineage: list[Run]) -> None:
    # A copy without history must not displace the same figure with its origin known, whatever date it states.
    originals = {_figures(run): run for run in sorted(lineage, key=_age) if run.provenance.recorded}

    def place(run: Run) -> tuple[_Age, bool, _Age]:
        original = run if run.provenance.recorded else originals.get(_figures(run), run)
        return _age(original), original is run, _age(run)

    lineage.sort(key=place)


def _age(run: Run) -> _Age:
    recorded, restated = run.provenance.recorded, run.provenance.restated
    return (
        measured_at(run),
        recorded.depth if recorded else 0,
        restated.at if restated else run.published_at,
        run.digest,
    )


def _figures(run: Run) -> tuple[int | None, ...]:
    return run.latency_ns, run.low_ns, run.high_ns, run.min_ns, run.max_ns, run.sample_count
