"""Who leads how many of the shapes that answer a query, and by how much."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import geometric_mean, median
from typing import NamedTuple, Self
from uuid import UUID

from runs.policy.makers import credited_maker
from runs.search.filters import Query
from runs.search.finding.contenders import Contender, name_asked_for, sides_compared


class Lead(NamedTuple):
    """The best run of one shape."""

    shape: Hashable
    run_id: UUID
    maker: str
    # How many times as good as the best of another maker it is, if there is one.
    margin: float | None
    floor_share: float | None
    peak_memory_bytes: int | None = None
    # How many times as good it is as the best run of the maker that the query names, if that is another.
    margin_over_named: float | None = None


@dataclass(frozen=True)
class Leader:
    maker: str
    # Of very many shapes, only those of a sample.
    leads: list[Lead]
    shapes: int
    contested: int
    # A geometric mean over the contested shapes.
    margin: float | None
    # Where its figures come from tallies: how many of its leading runs have each warning that those count, by code.
    tallied_warnings: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, maker: str, leads: list[Lead]) -> Self:
        margins = [lead.margin for lead in leads if lead.margin is not None]
        return cls(maker, leads, len(leads), len(margins), mean_of(margins))

    @property
    def is_sampled(self) -> bool:
        return len(self.leads) < self.shapes

    @cached_property
    def floor_share(self) -> float | None:
        shares = [lead.floor_share for lead in self.leads if lead.floor_share]
        return median(shares) if shares else None

    @cached_property
    def peak_memory_bytes(self) -> int | None:
        sizes = [lead.peak_memory_bytes for lead in self.leads if lead.peak_memory_bytes]
        return round(median(sizes)) if sizes else None


def mean_of(margins: Iterable[float | None]) -> float | None:
    known = [margin for margin in margins if margin]
    return geometric_mean(known) if known else None


def leaders_among(leads: Iterable[Lead]) -> list[Leader]:
    """Whoever wins the most contested shapes first. Being the only one measured wins nothing."""
    by_maker = defaultdict(list)
    for lead in leads:
        by_maker[lead.maker].append(lead)
    leaders = [Leader.of(maker, own) for maker, own in by_maker.items()]
    return sorted(leaders, key=lambda leader: (-leader.contested, -leader.shapes, leader.maker))


def leads_of(contenders: list[Contender], query: Query, shapes: Mapping[str, Hashable] | None = None) -> list[Lead]:
    """`contenders` are the best first. `shapes` says which of their groups measured the same, where no case does."""
    only_named, by_memory = bool(sides_compared(query)), query.asks_for_memory
    name_of = cache(lambda terms: name_asked_for(terms, query))
    fields: dict[Hashable, dict[str, Contender]] = defaultdict(dict)
    for each in contenders:
        name = name_of(each.terms)
        if name or not only_named:
            rivals = fields[shapes[each.group] if shapes else each.case_id]
            rivals.setdefault(credited_maker(name or each.maker, each.is_submitted), each)
    leads = []
    for shape, rivals in fields.items():
        (maker, best), *others = rivals.items()
        behind = {name: _measure(each, by_memory) / _measure(best, by_memory) for name, each in others}
        named = next((behind[name] for name, each in others if name_of(each.terms)), None)
        margin = next(iter(behind.values()), None)
        leads.append(Lead(shape, best.id, maker, margin, best.floor_share, best.peak_memory_bytes, named))
    return leads


def _measure(contender: Contender, by_memory: bool) -> float:
    return float(contender.peak_memory_bytes or 1) if by_memory else contender.time
