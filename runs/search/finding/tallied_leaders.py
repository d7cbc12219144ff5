"""Who leads some shapes, from their tallies. A search and a primitive's page both count so, and so agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.db.models.functions import Ln

from kernelindex.lib.db.prepared import PreparedQuery
from runs.models import FastestKnown, Tally
from runs.models.fastest_known import LEAD
from runs.models.selection import BaseSelection
from runs.models.tally import AGREEING, BILLION, SELECTION

_OF_SELECTION = PreparedQuery(lambda *key: Tally.objects.filter(**dict(zip(SELECTION, key, strict=True))), *[str] * 5)
# What a sum of billionths is good for.
_DIGITS = 7


@dataclass(frozen=True)
class TalliedLeader:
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


def tallies_in(selection: BaseSelection) -> list[Tally]:
    return _OF_SELECTION(*selection.key)


def tallies_of(rows: QuerySet[FastestKnown]) -> list[Tally]:
    """Of a part of a selection, which has no stored ones. It reads each of these shapes."""
    totals = (
        rows.order_by()
        .values(*AGREEING)
        .annotate(
            shapes=Count("*"),
            contested=Count("runner_up"),
            across_groups=Count("runner_up", filter=Q(group_count__gt=1)),
            sum_of_log_leads=Sum(Ln(LEAD), default=0.0) * BILLION,
            sum_of_shares=Sum("floor_share", default=0.0) * BILLION,
            best_share=Max("floor_share", default=0.0),
            last_sort_key=Max("sort_key"),
        )
    )
    return [Tally(**total) for total in totals]


def leaders_of_tallies(tallies: Iterable[Tally]) -> list[TalliedLeader]:
    """Whoever wins the most contested shapes first. Being the only one measured wins nothing."""
    by_maker = defaultdict(list)
    for tally in tallies:
        by_maker[tally.maker].append(tally)
    leaders = [_leader(maker, own) for maker, own in by_maker.items()]
    return sorted(leaders, key=lambda leader: (-leader.contested, -leader.shapes, leader.maker))


def _leader(maker: str, tallies: Sequence[Tally]) -> TalliedLeader:
    contested = sum(each.contested for each in tallies)
    log_leads = sum(each.sum_of_log_leads for each in tallies) / BILLION
    warnings: Counter[str] = Counter()
    for each in tallies:
        warnings.update(dict.fromkeys(each.weak_claims.split(), each.shapes))
    return TalliedLeader(
        maker=maker,
        shapes=sum(each.shapes for each in tallies),
        contested=contested,
        lead=round(exp(log_leads / contested), _DIGITS) if contested else None,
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
