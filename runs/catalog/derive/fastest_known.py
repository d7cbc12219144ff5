"""The fastest known run of each primitive's case on each GPU, from the ranks of its comparison groups."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple
from uuid import UUID

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, Columns, compare_by_key, deletions
from kernelindex.lib.db.keyed import Among, KeyedQuery
from kernelindex.lib.large_set import LargeSet
from runs.catalog.derive.places import fastest_known_id_of
from runs.models import ComparisonGroup, FastestKnown, Implementation, Run
from runs.models.fastest_known import selection_id, sort_key_of
from runs.models.run_queries import PAST_COMMIT
from runs.policy.ranking import is_demoted
from runs.vocabulary.primitives import PrimitiveCase

_RIVALS_COLUMNS = (
    "digest", "group", "implementation", "rank", "latency_ns", "evidence", "less_work", "doubt_codes", "is_disputed",
    "sample_count", "owner",
)  # fmt: skip
_groups_of = KeyedQuery(lambda: ComparisonGroup.objects.filter(Among("fastest_known")).with_work())
_runs_in = KeyedQuery(lambda: Run.objects.filter(Among("group")).exclude(PAST_COMMIT).only(*_RIVALS_COLUMNS))
_makers = KeyedQuery(lambda: Implementation.objects.filter(Among("key")).only("maker", "owner"))


class _Rival(NamedTuple):
    """They sort fastest first. Among equal figures the better checked one leads."""

    latency_ns: int
    is_only_reported: bool
    digest: str
    id: UUID
    maker: str
    group_key: str
    implementation_key: str
    weak_claims: str


def fastest_known_changes(ids: Collection[int]) -> Iterator[Change]:
    # A group whose workload has just been given another primitive names the old row until it is ranked again.
    groups = [group for group in _groups_of(ids) if group.fastest_known_id == fastest_known_id_of(group)]
    runs = _runs_in([group.key for group in groups])
    expected = fastest_known_among(groups, runs, _makers.by_key({run.implementation_id for run in runs}))
    yield from compare_by_key(FastestKnown, expected)
    yield from deletions(FastestKnown, set(ids) - expected.keys())


def fastest_known_among(
    groups: Iterable[ComparisonGroup], runs: Iterable[Run], implementations: Mapping[str, Implementation]
) -> dict[int, Columns]:
    """The rows' columns by id. Give all the groups of each row, ranked. Runs of other groups are passed over."""
    by_key = {group.key: group for group in groups}
    fields = defaultdict(list)
    for run in runs:
        group = by_key.get(run.group_id)
        if group and group.fastest_known_id is not None and (rival := _as_rival(run, implementations)):
            fields[group.fastest_known_id].append(rival)
    rows = {}
    for row_id, rivals in fields.items():
        rivals.sort()
        group = by_key[rivals[0].group_key]
        if case := group.workload.primitive_case:
            rows[row_id] = _columns(rivals, case, group)
    return rows


def all_fastest_known_ids() -> Iterator[int]:
    """Those that are stored, and those that a group names."""
    named = ComparisonGroup.objects.filter(fastest_known__isnull=False).values_list("fastest_known", flat=True)
    ids = LargeSet()
    for rows in (named, FastestKnown.objects.values_list("id", flat=True)):
        for batch in batched(rows.iterator()):
            ids.update(map(str, batch))
    return map(int, ids)


def _as_rival(run: Run, implementations: Mapping[str, Implementation]) -> _Rival | None:
    if not (run.rank and run.latency_ns) or is_demoted(run.less_work, run.doubts):
        return None
    return _Rival(
        latency_ns=run.latency_ns,
        is_only_reported=run.evidence == "reported",
        digest=run.digest,
        id=run.id,
        maker=implementations[run.implementation_id].credited_maker,
        group_key=run.group_id,
        implementation_key=run.implementation_id,
        weak_claims=_weak_claims(run),
    )


def _weak_claims(run: Run) -> str:
    """By their codes in runs.display.warnings."""
    holds = {"disputed": run.is_disputed, "one_sample": run.sample_count == 1, "own_machine": run.owner}
    return " ".join([code for code in holds if holds[code]])


def _columns(rivals: list[_Rival], case: PrimitiveCase, group: ComparisonGroup) -> Columns:
    best = rivals[0]
    runner_up = next((rival for rival in rivals if rival.maker != best.maker), None)
    environment = group.environment
    device, floor = environment.device_id, environment.floor_of(group.workload)
    return {
        "case_key": case.key,
        "device_id": device,
        "primitive": case.primitive,
        "pass_name": case.pass_name,
        "dtype": case.dtype,
        "variant": case.variant,
        "selection": selection_id(case.primitive, device, case.dtype, case.pass_name, case.variant),
        "sort_key": sort_key_of(case.sizes),
        "best_id": best.id,
        "maker": best.maker,
        "latency_ns": best.latency_ns,
        "implementation_key": best.implementation_key,
        "weak_claims": best.weak_claims,
        "runner_up_id": runner_up.id if runner_up else None,
        "runner_up_maker": runner_up.maker if runner_up else "",
        "runner_up_ns": runner_up.latency_ns if runner_up else None,
        "group_count": len({rival.group_key for rival in rivals}),
        "floor_ns": floor.ns if floor else None,
        "floor_share": floor.ns / best.latency_ns if floor else None,
        "bound": floor.bound if floor else "",
        "fits_cache": bool(floor and floor.fits_cache),
    }
