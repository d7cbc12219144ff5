"""Who leads some shapes, by how much and with which code. The database reads the shapes once, and adds them up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp
from typing import NamedTuple

from django.db.models import Count, F, FloatField, Max, Q, QuerySet, Sum
from django.db.models.functions import Cast, Ln

from runs.models import FastestKnown
from runs.models.fastest_known import FastestKnownQuerySet


class Tally(NamedTuple):
    """The shapes that agree in the fields before `shapes`."""

    primitive: str
    dtype: str
    pass_name: str
    variant: str
    maker: str
    runner_up_maker: str
    implementation_key: str
    weak_claims: str
    bound: str
    fits_cache: bool
    shapes: int
    contested: int
    across_groups: int
    sum_of_log_leads: float
    sum_of_shares: float
    best_share: float
    last_sort_key: str


_AGREEING = Tally._fields[: Tally._fields.index("shapes")]


@dataclass(frozen=True)
class Leader:
    maker: str
    # Where it is the fastest known, and where that is against another maker.
    shapes: int
    contested: int
    # How many times as fast as the runner-up it is in the contested ones, as a geometric mean.
    lead: float | None
    # The contested ones that several comparison groups measured.
    across_groups: int
    # Its runners-up.
    rivals: list[str]
    # By a warning's code, how many of its leading runs have it.
    warnings: dict[str, int]
    implementation_count: int
    # Of the largest shape of its implementation that wins the most.
    example_sort_key: str


class Lead(NamedTuple):
    leader: Leader
    # With its runs.
    example: FastestKnown


def tallies_of(rows: QuerySet[FastestKnown]) -> list[Tally]:
    totals = (
        rows.order_by()
        .values(*_AGREEING)
        .annotate(
            shapes=Count("*"),
            contested=Count("runner_up"),
            across_groups=Count("runner_up", filter=Q(group_count__gt=1)),
            sum_of_log_leads=Sum(Ln(Cast("runner_up_ns", FloatField()) / F("latency_ns")), default=0.0),
            sum_of_shares=Sum("floor_share", default=0.0),
            best_share=Max("floor_share", default=0.0),
            last_sort_key=Max("sort_key"),
        )
    )
    return [Tally(**total) for total in totals]


def leaders_among(tallies: Iterable[Tally]) -> list[Leader]:
    """Whoever wins the most contested shapes first. Being the only one measured wins nothing."""
    by_maker = defaultdict(list)
    for tally in tallies:
        by_maker[tally.maker].append(tally)
    leaders = [_leader(maker, own) for maker, own in by_maker.items()]
    return sorted(leaders, key=lambda leader: (-leader.contested, -leader.shapes, leader.maker))


def _leader(maker: str, tallies: Sequence[Tally]) -> Leader:
    contested = sum(each.contested for each in tallies)
    warnings: Counter[str] = Counter()
    for each in tallies:
        warnings.update(dict.fromkeys(each.weak_claims.split(), each.shapes))
    return Leader(
        maker=maker,
        shapes=sum(each.shapes for each in tallies),
        contested=contested,
        lead=exp(sum(each.sum_of_log_leads for each in tallies) / contested) if contested else None,
        across_groups=sum(each.across_groups for each in tallies),
        rivals=sorted({each.runner_up_maker for each in tallies if each.contested}),
        warnings=dict(sorted(warnings.items())),
        implementation_count=len({each.implementation_key for each in tallies}),
        example_sort_key=_example([each for each in tallies if each.contested] or tallies),
    )


def _example(tallies: Sequence[Tally]) -> str:
    wins: Counter[str] = Counter()
    for each in tallies:
        wins[each.implementation_key] += each.shapes
    return max(tallies, key=lambda each: (wins[each.implementation_key], each.last_sort_key)).last_sort_key


def examples_of(leaders: Sequence[Leader], rows: FastestKnownQuerySet) -> list[Lead]:
    """`rows` are of one selection. An import may have changed them since their leaders were counted."""
    examples = rows.filter(sort_key__in=[each.example_sort_key for each in leaders])
    found = {row.maker: row for row in examples.with_runs()}
    return [Lead(leader, found[leader.maker]) for leader in leaders if leader.maker in found]
