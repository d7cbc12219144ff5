"""Each leader of some shapes, with the code that leads most of them and what to know before trusting it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max, Q, QuerySet

from runs.models import FastestKnown
from runs.queries.fastest_known import Leader

# By their codes in runs.display.warnings: those that a claim to lead must carry.
_WEAK_CLAIMS = {
    "disputed": Q(best__is_disputed=True),
    "one_sample": Q(best__sample_count=1),
    "own_machine": ~Q(best__owner=""),
}


@dataclass(frozen=True)
class Lead:
    leader: Leader
    # The largest shape of its implementation that leads the most, with its runs.
    example: FastestKnown
    implementation_count: int
    # The runners-up, the most frequent first.
    rivals: list[str]
    # By a warning's code, how many of its leading runs have it.
    warnings: dict[str, int]


def leads_of(leaders: list[Leader], rows: QuerySet[FastestKnown]) -> list[Lead]:
    """`rows` are of one selection."""
    parts = defaultdict(list)
    for part in _counted(rows.filter(maker__in=[leader.maker for leader in leaders]), "best__implementation"):
        parts[part["maker"]].append(part)
    shapes = {maker: _largest_of_the_usual_implementation(each) for maker, each in parts.items()}
    examples = {row.maker: row for row in rows.filter(sort_key__in=shapes.values()).with_runs()}
    return [
        Lead(
            leader=leader,
            example=examples[leader.maker],
            implementation_count=len({part["best__implementation"] for part in parts[leader.maker]}),
            rivals=_most_frequent_rivals(parts[leader.maker]),
            warnings=_warnings(parts[leader.maker]),
        )
        # An import may have taken a leader's last shape since it was counted.
        for leader in leaders
        if leader.maker in examples
    ]


def warnings_by_primitive(rows: QuerySet[FastestKnown]) -> dict[tuple[str, str], dict[str, int]]:
    """By primitive and maker."""
    parts = defaultdict(list)
    for part in _counted(rows.filter(Q(*_WEAK_CLAIMS.values(), _connector=Q.OR)), "primitive"):
        parts[part["primitive"], part["maker"]].append(part)
    return {key: _warnings(each) for key, each in parts.items()}


def _counted(rows: QuerySet[FastestKnown], field: str) -> Any:
    weak = {code: Count("id", filter=condition) for code, condition in _WEAK_CLAIMS.items()}
    grouped = rows.order_by().values(field, "maker", "runner_up_maker")
    return grouped.annotate(shapes=Count("id"), contested=Count("runner_up"), largest=Max("sort_key"), **weak)


def _largest_of_the_usual_implementation(parts: list[Any]) -> str:
    """Where it has a rival, if it ever has."""
    counted = [part for part in parts if part["contested"]] or parts
    wins: Counter[str] = Counter()
    for part in counted:
        wins[part["best__implementation"]] += part["shapes"]
    return str(max((wins[part["best__implementation"]], part["largest"]) for part in counted)[1])


def _most_frequent_rivals(parts: list[Any]) -> list[str]:
    counts: Counter[str] = Counter()
    for part in parts:
        counts[part["runner_up_maker"]] += part["contested"]
    return sorted(+counts, key=lambda maker: (-counts[maker], maker))


def _warnings(parts: list[Any]) -> dict[str, int]:
    totals = {code: sum(part[code] for part in parts) for code in _WEAK_CLAIMS}
    return {code: total for code, total in totals.items() if total}
