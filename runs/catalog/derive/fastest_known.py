"""The fastest known run of each primitive's case on each GPU, from the ranks of its comparison groups."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from uuid import UUID

from kernelindex.lib.db.changes import Change, Columns, compare_by_key
from runs.models import ComparisonGroup, FastestKnown, Run
from runs.models.fastest_known import padded_size, selection_id
from runs.models.run_queries import PAST_COMMIT
from runs.policy.makers import credited_maker
from runs.policy.ranking import is_demoted
from runs.vocabulary.primitives import PrimitiveCase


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
    rivals = _rivals(ids)
    groups = ComparisonGroup.objects.with_work().in_bulk([best.group_key for best, *_ in rivals.values()])
    expected = {}
    for row_id, field in rivals.items():
        group = groups[field[0].group_key]
        if case := group.workload.primitive_case:
            expected[row_id] = _columns(field, case, group)
    yield from compare_by_key(FastestKnown, expected)
    yield from (Change("delete", row) for row in FastestKnown.objects.filter(id__in=set(ids) - expected.keys()))


def all_fastest_known_ids() -> set[int]:
    named = ComparisonGroup.objects.filter(fastest_known__isnull=False).values_list("fastest_known", flat=True)
    return {*named, *FastestKnown.objects.values_list("id", flat=True)}


def _rivals(ids: Collection[int]) -> dict[int, list[_Rival]]:
    """Rows and not models, since an import passes every run through here."""
    # Not one join: amid an import, PostgreSQL takes these new links and ranks for null, and would join row by row.
    id_of_group = dict(ComparisonGroup.objects.filter(fastest_known__in=ids).values_list("key", "fastest_known"))
    runs = Run.objects.filter(group__in=id_of_group).exclude(PAST_COMMIT)
    own: tuple[str, ...] = ("id", "digest", "group", "rank", "latency_ns", "evidence", "less_work", "doubt_codes")
    own += ("implementation", "is_disputed", "sample_count", "owner")
    found: dict[int, list[_Rival]] = defaultdict(list)
    run: Any
    for run in runs.values(*own, "implementation__maker", "implementation__owner"):
        if not (run["rank"] and run["latency_ns"]) or is_demoted(run["less_work"], run["doubt_codes"].split()):
            continue
        found[id_of_group[run["group"]]].append(
            _Rival(
                latency_ns=run["latency_ns"],
                is_only_reported=run["evidence"] == "reported",
                digest=run["digest"],
                id=run["id"],
                maker=credited_maker(run["implementation__maker"], is_submitted=bool(run["implementation__owner"])),
                group_key=run["group"],
                implementation_key=run["implementation"],
                weak_claims=_weak_claims(run),
            )
        )
    return {row_id: sorted(rivals) for row_id, rivals in found.items()}


def _weak_claims(run: dict[str, Any]) -> str:
    """By their codes in runs.display.warnings."""
    holds = {"disputed": run["is_disputed"], "one_sample": run["sample_count"] == 1, "own_machine": run["owner"]}
    return " ".join(code for code in holds if holds[code])


def _columns(rivals: list[_Rival], case: PrimitiveCase, group: ComparisonGroup) -> Columns:
    best = rivals[0]
    runner_up = next((rival for rival in rivals if rival.maker != best.maker), None)
    floor = group.environment.floor_of(group.workload)
    return {
        "case_key": case.key,
        "device_id": group.environment.device_id,
        "primitive": case.primitive,
        "pass_name": case.pass_name,
        "dtype": case.dtype,
        "variant": case.variant,
        "selection": selection_id(
            case.primitive, group.environment.device_id, case.dtype, case.pass_name, case.variant
        ),
        "sort_key": "".join(map(padded_size, case.sizes)),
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
