"""Ranking the comparison groups that a write touches, with all that follows from their ranks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import cast

from django.db.models import Case, Exists, OuterRef, Q, Value, When

from kernelindex.lib.batches import batched
from kernelindex.lib.db import bulk
from kernelindex.lib.db.changes import Change, apply, compare
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.catalog.derive.fastest_known import fastest_known_among, fastest_known_changes
from runs.catalog.derive.index_update import IndexUpdate
from runs.catalog.derive.places import Surroundings, places_in
from runs.catalog.derive.published import Additions
from runs.catalog.derive.shapes import ShapeUpdate
from runs.catalog.derive.succession import arrivals_of
from runs.catalog.derive.tallies import Moves
from runs.hooks import AFTER_RANKING, BEFORE_RANKING
from runs.models import Artifact, ComparisonGroup, Confirmation, FastestKnown, Implementation, Run
from runs.models.run_queries import PAST_COMMIT

_groups = KeyedQuery(lambda: ComparisonGroup.objects.filter(Among("key")).with_work())
_named_fastest_known = KeyedQuery(
    lambda: ComparisonGroup.objects.filter(Among("fastest_known")).values_list("fastest_known")
)
_runs_in = KeyedQuery(
    lambda: (
        Run.objects.filter(Among("group")).exclude(_settled_past_commits()).defer("spec", "metadata", "provenance_json")
    )
)
_confirmations_in = KeyedQuery(lambda: Confirmation.objects.filter(Among("run__group"), rerun__is_retracted=False))
_implementations = KeyedQuery(lambda: Implementation.objects.filter(Among("key")).defer("spec", "metadata"))
_available = KeyedQuery(lambda: Artifact.objects.available().filter(Among("digest")).values_list("digest"))


def rank_groups(keys: Iterable[str], *, only_ranks_move: bool = False) -> None:
    """Bring these groups, their fastest known and their operations' index up to date, inside a catalog write.

    `only_ranks_move` promises that nothing else that the index holds has changed, which spares reading it all again.
    """
    ranker = Ranker()
    ranker.index.reads_everything = not only_ranks_move
    ranker.rank_stored(keys)
    ranker.finish()


class Ranker:
    """Ranks the groups of one write. `finish` derives what rests on many of them, so that it is done once."""

    def __init__(self) -> None:
        self.index = IndexUpdate()
        self.additions = Additions()
        self._moves = Moves()
        self._shapes = ShapeUpdate()

    def rank_and_store(
        self, groups: Sequence[ComparisonGroup], runs: Sequence[Run], implementations: Mapping[str, Implementation]
    ) -> None:
        """For new groups with their runs, none of which is stored yet. Each row is then written only once."""
        around = Surroundings(implementations, _available_files(runs, implementations))
        members = _by_group(runs)
        for group in groups:
            for row, columns in places_in(group, members[group.key], around):
                vars(row).update(columns)
        # Stored groups have these cases too. Even one without a leader counts for the tree of shapes.
        contested = _named_fastest_known.column(_fastest_known_ids(groups))
        uncontested = [group for group in groups if group.fastest_known_id not in contested]
        fastest = [
            bulk.new_row(FastestKnown, {"id": row_id, **columns})
            for row_id, columns in fastest_known_among(uncontested, runs, implementations).items()
        ]
        with self.index.following(groups):
            changes = apply(Change("insert", row) for row in (*groups, *runs, *fastest))
        self._shapes.note_new(uncontested, fastest)
        self._note(changes + self._find_fastest_known(contested))

    def rank_stored(self, keys: Iterable[str]) -> None:
        for batch in batched(keys):
            followers = [cast(Run, change.row) for changes_of in BEFORE_RANKING for change in apply(changes_of(batch))]
            for group_keys in batched({*batch, *(run.group_id for run in followers)}):
                groups = _groups(group_keys)
                with self.index.following(groups):
                    changes = apply(_changes_in(groups))
                # A group that is given another primitive leaves one fastest known, and joins another.
                joined = {row_id for change in changes if (row_id := change.columns.get("fastest_known_id"))}
                self._note(changes + self._find_fastest_known(_fastest_known_ids(groups) | joined))

    def finish(self) -> None:
        self.store_totals()
        self.index.finish()

    def store_totals(self) -> None:
        """The totals so far. Call it before anything that uses `rank_groups`, which builds on them."""
        apply(self._moves.tally_changes())
        apply(self._shapes.changes())
        apply(self.additions.changes())
        self._moves, self._shapes, self.additions = Moves(), ShapeUpdate(), Additions()

    def _find_fastest_known(self, ids: Collection[int]) -> list[Change]:
        changes = apply(fastest_known_changes(ids))
        self._shapes.note(ids, changes)
        return changes

    def _note(self, changes: list[Change]) -> None:
        self._moves.note(changes)
        self.additions.note_ranked(changes)
        for take_note in AFTER_RANKING:
            take_note(changes)


def standing_changes(keys: Collection[str]) -> Iterator[Change]:
    return _changes_in(_groups(keys))


def _changes_in(groups: Sequence[ComparisonGroup]) -> Iterator[Change]:
    keys = [group.key for group in groups]
    runs = _runs_in(keys)
    implementations = _implementations.by_key({run.implementation_id for run in runs})
    confirmations = defaultdict(list)
    for confirmation in _confirmations_in(keys):
        confirmations[confirmation.run_id].append(confirmation)
    arrivals = arrivals_of({run.superseded_by for run in runs if run.superseded_by and run.counts_in_history})
    around = Surroundings(implementations, _available_files(runs, implementations), confirmations, arrivals)
    members = _by_group(runs)
    for group in groups:
        for row, columns in places_in(group, members[group.key], around):
            yield from compare(row, columns)


def _by_group(runs: Iterable[Run]) -> dict[str, list[Run]]:
    members = defaultdict(list)
    for run in runs:
        members[run.group_id].append(run)
    return members


def _fastest_known_ids(groups: Iterable[ComparisonGroup]) -> set[int]:
    return {group.fastest_known_id for group in groups if group.fastest_known_id is not None}


def _available_files(runs: Iterable[Run], implementations: Mapping[str, Implementation]) -> set[str]:
    """Only of the runs that name both, since one file alone raises no evidence level."""
    pairs = [(run.samples_file_id, implementations[run.implementation_id].source_file_id) for run in runs]
    named = {digest for pair in pairs if all(pair) for digest in pair}
    return {digest for digests in batched(named) for digest in _available.column(digests)}


def _settled_past_commits() -> Q:
    """They bear on no other run and have the right columns already. A group may hold thousands, so none is loaded."""
    has_no_standing = Q(rank=None, position=None, too_close_to_call=False, floor_share=None, fits_cache=False)
    has_no_record = Q(record_at=None, beaten_figure=None, holds_record=False, holder_since=None)
    is_unconfirmed = Q(confirmed_at=None) & ~Exists(Confirmation.objects.filter(run=OuterRef("pk")))
    has_source, has_samples = (
        Exists(Artifact.objects.available().filter(digest=OuterRef(column)))
        for column in ("implementation__source_file_id", "samples_file_id")
    )
    is_reproducible = Q(has_source, has_samples, group__environment__is_complete=True)
    has_right_level = Q(evidence=Case(When(is_reproducible, Value("reproducible")), default=Value("reported")))
    return PAST_COMMIT & has_no_standing & has_no_record & is_unconfirmed & has_right_level
