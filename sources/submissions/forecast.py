"""What publishing a submission would add, bring back and supersede, by the rules that `publish` follows."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.utils import timezone

from kernelindex.lib.batches import batched
from runs.catalog import rows
from runs.catalog.derive.succession import stored_versions, version_of
from runs.catalog.repeats import resubmitted, revivals, split_repeats
from runs.catalog.wording import Wording
from runs.manifests.entry import Entry
from runs.models import Run
from runs.policy import ranking
from runs.policy.succession import Version, lines_of


@dataclass(frozen=True)
class Newcomer:
    """A run that is new, or is listed again."""

    entry: Entry
    # Not saved.
    run: Run
    # The reason, if the same result was published before and then retracted.
    retraction: str | None


@dataclass(frozen=True)
class Prospect:
    newcomer: Newcomer
    rank: int | None
    among: int | None
    supersedes: UUID | None


@dataclass
class Forecast:
    """Give it every batch of entries, and then call `finish`. It writes nothing."""

    # How many newcomers it describes one by one.
    detailed: int
    new: int = 0
    unchanged: int = 0
    superseded: int = 0
    # Newcomers that were published before, and then retracted.
    retracted_before: int = 0
    _first: list[Newcomer] = field(default_factory=list)
    _repeated_ids: set[UUID] = field(default_factory=set)
    _versions: dict[str, dict[UUID, Version]] = field(default_factory=lambda: defaultdict(dict))
    # For each group of the first newcomers, the newcomers that could be ranked in it.
    _contenders: dict[str, dict[UUID, ranking.Contender]] = field(default_factory=dict)

    def add(self, entries: list[Entry], wording: Wording) -> None:
        fresh, repeats = split_repeats(entries)
        self._repeated_ids.update(run.id for _, run in repeats)
        returning = set(revivals(repeats, lambda version: version.id in self._repeated_ids, timezone.now()))
        returning |= {run.id for _, run in resubmitted(repeats)}
        coming = [(entry, entry.run.id) for entry in fresh]
        coming += [(entry, run.id) for entry, run in repeats if run.id in returning]
        retractions = _retractions_of([entry for entry, _ in coming])
        known_before = self.new
        for entry, run_id in coming:
            if run_id not in self._versions[entry.run.external_id]:
                columns = rows.run_columns(entry, wording.of(entry).workload)
                run = Run(id=run_id, digest=entry.run.digest, published_at=timezone.now(), **columns)
                self._take(Newcomer(entry, run, retractions.get(run.undated_key or run.digest)))
        self.unchanged += len(entries) - (self.new - known_before)

    def finish(self) -> list[Prospect]:
        """Completes the counts, and describes the first newcomers."""
        replaced, predecessors = self._succession()
        self.superseded = len(replaced)
        places = self._places(replaced)
        prospects = []
        for newcomer in self._first:
            rank, among = places.get(newcomer.run.digest, (None, None))
            prospects.append(Prospect(newcomer, rank, among, supersedes=predecessors.get(newcomer.run.id)))
        return prospects

    def _take(self, newcomer: Newcomer) -> None:
        entry, run = newcomer.entry, newcomer.run
        self.new += 1
        if newcomer.retraction is not None:
            self.retracted_before += 1
        version = version_of(run, entry.workload.digest, entry.source.kind)
        self._versions[run.external_id][run.id] = replace(version, provenance=entry.provenance)
        if len(self._first) < self.detailed:
            self._first.append(newcomer)
            self._contenders.setdefault(run.group_id, {})
        if run.group_id in self._contenders and not run.reasons_unranked:
            self._contenders[run.group_id][run.id] = run.as_contender()

    def _succession(self) -> tuple[set[UUID], dict[UUID, UUID]]:
        """The runs that would leave the lists, and for a newcomer the published run whose place it would take."""
        replaced: set[UUID] = set()
        predecessors = {}
        for external_ids in batched(self._versions):
            # An external id begins with a scope, which is the submitter's alone.
            stored = {external_id: runs for (_, _, external_id), runs in stored_versions(external_ids).items()}
            for external_id in external_ids:
                published, newcomers = stored.get(external_id, {}), self._versions[external_id]
                listed = {run.id for run in published if run.is_listed}
                versions = {version.id: version for version in published.values()} | newcomers
                for *older, current in lines_of(versions.values()):
                    replaced.update(version.id for version in older if version.id in listed or version.id in newcomers)
                    if displaced := [version.id for version in older if version.id in listed]:
                        predecessors[current.id] = displaced[-1]
        return replaced, predecessors

    def _places(self, replaced: set[UUID]) -> dict[str, tuple[int, int]]:
        """By digest: the rank, and how many runs would be ranked."""
        is_strict = {each.run.group_id: ranking.is_strict(each.entry.protocol) for each in self._first}
        ranked = Run.objects.filter(group__in=self._contenders, rank__isnull=False)
        for run in ranked.defer("spec", "metadata"):
            self._contenders[run.group_id][run.id] = run.as_contender()
        places = {}
        for key, members in self._contenders.items():
            contenders = [contender for run_id, contender in members.items() if run_id not in replaced]
            for rank, tier in enumerate(ranking.rank(contenders, strict=is_strict[key]), 1):
                places.update({contender.digest: (rank, len(contenders)) for contender in tier})
        return places


def _retractions_of(entries: list[Entry]) -> dict[str, str]:
    """Their reasons, by undated key or else by digest."""
    retracted = Run.objects.filter(is_retracted=True, external_id__in=[entry.run.external_id for entry in entries])
    runs = retracted.only("digest", "undated_key", "history_json")
    return {run.undated_key or run.digest: run.retraction.reason for run in runs if run.retraction}
