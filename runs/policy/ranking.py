"""Ranks and records within one comparison group. Nothing here depends on the order of its input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, pairwise
from operator import attrgetter

from runs.manifests.protocol import BenchmarkProtocol
from runs.policy.rerun_doubts import DEMOTING

OWN_HARNESS = "kernelindex-runner"
# The same code drifts this much from one day to the next.
DRIFT_PERCENT = 2


@dataclass(frozen=True, slots=True)
class Contender:
    digest: str
    # Lower is better: see `Metric.time_of`.
    time: float
    interval: tuple[int, int] | None
    observed_at: datetime
    # When a newer measurement replaced it, or the run that it reran.
    superseded_at: datetime | None = None
    is_one_sample: bool = False
    may_lead: bool = True


@dataclass(frozen=True, slots=True)
class Record:
    run: Contender
    beaten: Contender | None


Tier = list[Contender]


def is_demoted(did_less_work: bool, doubts: Iterable[str]) -> bool:
    """Then it is ranked after the other runs of its group, and never leads."""
    return did_less_work or any(code in DEMOTING for code in doubts)


def is_strict(protocol: BenchmarkProtocol) -> bool:
    return protocol.spec.harness.name == OWN_HARNESS


def rank(contenders: Iterable[Contender], *, strict: bool) -> list[Tier]:
    """The runs that share rank 1, then those that share rank 2, and so on. Those that may not lead come last."""
    field = list(contenders)
    leading, others = [run for run in field if run.may_lead], [run for run in field if not run.may_lead]
    return _tiers(leading, strict) + _tiers(others, strict)


def _tiers(contenders: list[Contender], strict: bool) -> list[Tier]:
    ordered = sorted(contenders, key=attrgetter("time", "digest"))
    tiers: list[Tier] = []
    common: tuple[int, int] | None = None
    # Equal figures move as one, so that a digest never decides between them.
    for time, block in groupby(ordered, attrgetter("time")):
        equals = list(block)
        own = _common_bounds([contender.interval for contender in equals])
        if strict and tiers and (_within_drift(tiers[-1][0].time, time) or _overlap(common, own)):
            tiers[-1].extend(equals)
            common = _common_bounds([common, own])
        else:
            tiers.append(equals)
            common = own
    return tiers


def indistinguishable(one: Contender, other: Contender) -> bool:
    """Whether the strict rule would tie these two."""
    faster, slower = sorted((one.time, other.time))
    return _within_drift(faster, slower) or _overlap(one.interval, other.interval)


def too_close_to_call(tiers: Sequence[Tier]) -> set[str]:
    """Digests of the runs that are ranked apart from a neighbour which the strict rule would tie them with."""
    close: set[str] = set()
    for ahead, behind in pairwise(tiers):
        for tier, neighbours in ((ahead, behind), (behind, ahead)):
            likeliest = _extremes(neighbours)
            close.update(run.digest for run in tier if any(indistinguishable(run, other) for other in likeliest))
    return close


def records(contenders: Iterable[Contender], *, strict: bool) -> list[Record]:
    """Each run that beat the leader of its day, oldest first. A superseded run counts until it was replaced."""
    history = []
    standing: list[Contender] = []
    leader = None
    for run in sorted(contenders, key=_arrival):
        if not _stands_at(run, run.observed_at):
            continue
        if leader and not _stands_at(leader, run.observed_at):
            standing = [other for other in standing if _stands_at(other, run.observed_at)]
            leader = holder(standing, strict=strict)
        if leader is None or _beats(run, leader, strict):
            history.append(Record(run, beaten=leader))
            leader = run
        standing.append(run)
    return history


def holder(contenders: Iterable[Contender], *, strict: bool) -> Contender | None:
    """The one of these that no later one has beaten."""
    leader = None
    for run in sorted(contenders, key=_arrival):
        if leader is None or _beats(run, leader, strict):
            leader = run
    return leader


def holding_since(run: Contender, newest: Contender) -> datetime:
    """When the holder got the record, given the newest run that set one. A copy of that figure carries it on."""
    if run.time == newest.time:
        return newest.observed_at
    return max(run.observed_at, newest.superseded_at or newest.observed_at)


def _arrival(run: Contender) -> tuple[object, ...]:
    """Within one instant the firmer figure comes first, and a run before the one that replaced it in that instant."""
    return run.observed_at, run.is_one_sample, run.superseded_at != run.observed_at, run.digest


def _stands_at(run: Contender, moment: datetime) -> bool:
    return run.superseded_at is None or moment <= run.superseded_at


def _beats(run: Contender, leader: Contender, strict: bool) -> bool:
    """A firmer figure beats a weaker one whatever they say. Between like ones the faster does, and a tie does not."""
    if run.is_one_sample != leader.is_one_sample:
        return leader.is_one_sample
    return run.time < leader.time and not (strict and indistinguishable(run, leader))


def _within_drift(faster: float, slower: float) -> bool:
    return slower * 100 <= faster * (100 + DRIFT_PERCENT)


def _overlap(one: tuple[int, int] | None, other: tuple[int, int] | None) -> bool:
    return one is not None and other is not None and one[0] <= other[1] and other[0] <= one[1]


def _common_bounds(intervals: Sequence[tuple[int, int] | None]) -> tuple[int, int] | None:
    """The highest start and lowest end: an interval overlaps each of these exactly when it overlaps that pair."""
    known = [interval for interval in intervals if interval]
    if len(known) < len(intervals):
        return None
    return max(low for low, _ in known), min(high for _, high in known)


def _extremes(tier: Tier) -> Tier:
    """The members that reach furthest each way. If any member is close to an outside run, one of these is."""
    bounded = [(run.interval, run) for run in tier if run.interval]
    if not bounded:
        return [tier[0], tier[-1]]
    lowest = min(bounded, key=lambda pair: pair[0][0])[1]
    highest = max(bounded, key=lambda pair: pair[0][1])[1]
    return [tier[0], tier[-1], lowest, highest]
