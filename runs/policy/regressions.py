"""Whether figures are slower than their history, and where a history really changed.

A change is a fraction of the earlier time, so a positive one is slower. A rate that halves is a change of 1.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise
from math import exp, expm1, log, log1p, sqrt
from statistics import median

from runs.manifests.metrics import LARGEST_FIGURE, SMALLEST_FIGURE
from runs.policy.levels import Level, Shape, shape_of, tick_of, with_a_recent_rise
from runs.policy.noise import Noise, pool_of

DEFAULT_THRESHOLD = 0.05
FEWEST_COMMITS, MOST_COMMITS = 5, 30
# The share of checks that noise may fail, split evenly among a file's cases. What is left of 1% is a margin.
FALSE_ALARM_CHANCE = 0.0085
# A slow-down of this size is never called the same, and one that is huge never passes.
LARGE, HUGE = 0.10, 0.20
# A history is too noisy if a slow-down of this size would not fail.
TOO_NOISY = 0.30
# A slow-down that gets this far towards failing is not called the same either, and one that all but fails is no pass.
_NEARLY, _ALL_BUT = 0.75, 0.95
# A noisy case that is this much slower than at its newest commit is compared with that commit.
_JUMP = 0.50
# Of marking a step in one series of plain noise.
_FALSE_MARK_CHANCE = 0.001
# Of an unconfirmed mark on one of its newest commits.
_FALSE_EARLY_MARK_CHANCE = 0.0025
# Of finding a step in any history of a file.
_FALSE_STEP_CHANCE = 0.005
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Change:
    # Of the first value at the new level.
    index: int
    # The two levels, in the values' unit.
    before: float
    after: float
    size: float
    # False while it may yet turn out to be noise or an outlier. Only the last change can be unconfirmed.
    is_confirmed: bool

    @property
    def is_slower(self) -> bool:
        return self.size > 0


@dataclass(frozen=True)
class Trend:
    changes: list[Change]
    # Since the last change, in the values' unit.
    level: float
    # One standard deviation, as a fraction.
    noise: float


def changes_in(values: Sequence[float | None], *, is_rate: bool = False) -> list[Change]:
    """The real steps of one case, whose values are oldest first. None, for a run that failed, is passed over."""
    trend = trend_of(values, is_rate=is_rate)
    return trend.changes if trend else []


def trend_of(values: Sequence[float | None], *, is_rate: bool = False) -> Trend | None:
    """Those steps, with the present level and the noise. None if the values are too few."""
    measured = {index: _log_time(value, is_rate) for index, value in enumerate(values) if value is not None}
    if len(measured) < FEWEST_COMMITS:
        return None
    indexes, logs = list(measured), list(measured.values())

    def change(before: Level, after: Level, is_confirmed: bool) -> Change:
        figures = _figure(before.mean, is_rate), _figure(after.mean, is_rate)
        return Change(indexes[after.places[0]], *figures, expm1(after.mean - before.mean), is_confirmed)

    shape = shape_of(logs, _FALSE_MARK_CHANCE)
    # The oldest value alone is no level to have changed from.
    lasting = shape.levels[1:] if shape.levels[0].count == 1 else shape.levels
    changes = [change(before, after, is_confirmed=after.count > 1) for before, after in pairwise(lasting)]
    # Whoever comes from a failed check looks for its slow-down before enough commits can confirm it.
    if risen := with_a_recent_rise(logs, shape, _FALSE_EARLY_MARK_CHANCE, log1p(DEFAULT_THRESHOLD)):
        shape = risen
        changes.append(change(shape.levels[-2], shape.levels[-1], is_confirmed=False))
    return Trend(changes, _figure(shape.levels[-1].mean, is_rate), shape.noise.deviation)


class Verdict(StrEnum):
    PASS = "pass"
    REGRESSION = "regression"
    UNKNOWN = "unknown"


class CaseVerdict(StrEnum):
    SAME = "same"
    SLOWER = "slower"
    FASTER = "faster"
    FAILED = "failed"
    NEW = "new"
    UNSURE = "unsure"


class Doubt(StrEnum):
    """Why a case is unsure."""

    SHORT = "short_history"
    NOISY = "noisy_history"
    BORDERLINE = "borderline"
    SPIKY = "spiky_history"
    JUST_CHANGED = "just_changed"
    FAILED_BEFORE = "failed_before"


@dataclass(frozen=True)
class Case:
    # None stands for a run that failed, here and in the history.
    figure: float | None
    # Of the main branch, oldest first.
    history: Sequence[float | None]
    is_rate: bool = False


@dataclass(frozen=True)
class Finding:
    verdict: CaseVerdict
    doubt: Doubt | None = None
    baseline: float | None = None
    # How many the baseline rests on.
    commits: int = 0
    change: float | None = None
    # One standard deviation.
    noise: float | None = None
    # The least slow-down that is past both the threshold and the noise.
    limit: float | None = None

    @property
    def is_judged(self) -> bool:
        return self.verdict not in (CaseVerdict.NEW, CaseVerdict.UNSURE)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    # One for each case, in their order.
    findings: list[Finding]


def judge(cases: Sequence[Case], threshold: float = DEFAULT_THRESHOLD) -> Judgement:
    """One file's cases against their histories. `threshold` is the least slow-down that fails, as a fraction."""
    histories = [_logs_of(case) for case in cases]
    shapes, pool = _shapes_of({number: logs for number, logs in enumerate(histories) if len(logs) >= FEWEST_COMMITS})
    chance = FALSE_ALARM_CHANCE / max(1, len(shapes))
    noises = {number: shape.noise.helped_by(pool) for number, shape in shapes.items()}
    findings = []
    for number, case in enumerate(cases):
        if case.figure is not None and number in shapes:
            finding = _compare(case, case.figure, shapes[number].levels, noises[number], chance, threshold)
            findings.append(_allowing_for_a_jump(finding, case, case.figure, histories[number][-1]))
        else:
            findings.append(_without_a_test(case, histories[number]))
    findings = _allowing_for_spikes(findings, _spikes_in(shapes, noises, chance))
    return Judgement(_verdict_on(findings, threshold), findings)


def may_be_a_regression(finding: Finding, threshold: float) -> bool:
    """Whether an unsure case is reason enough not to pass its file."""
    if finding.verdict != CaseVerdict.UNSURE or finding.change is None:
        return False
    if finding.doubt in (Doubt.BORDERLINE, Doubt.NOISY) and finding.change >= _ALL_BUT * (finding.limit or 0):
        return True
    return finding.doubt == Doubt.JUST_CHANGED or finding.change >= max(HUGE, threshold) - _ROUNDING


def _verdict_on(findings: list[Finding], threshold: float) -> Verdict:
    if any(finding.verdict in (CaseVerdict.SLOWER, CaseVerdict.FAILED) for finding in findings):
        return Verdict.REGRESSION
    judged = sum(finding.is_judged for finding in findings)
    # A case that already fails on the main branch cannot hide a regression.
    unsure = sum(finding.doubt not in (None, Doubt.FAILED_BEFORE) for finding in findings)
    if judged == 0 or unsure > judged or any(may_be_a_regression(finding, threshold) for finding in findings):
        return Verdict.UNKNOWN
    return Verdict.PASS


def _shapes_of(histories: dict[int, list[float]]) -> tuple[dict[int, Shape], Noise | None]:
    """Each history is read by itself, and then again with what the others say about its noise."""
    chance = _FALSE_STEP_CHANCE / max(1, len(histories))
    # A case whose figures have all been the same may be about to move by one tick, if others have.
    ticks = list(filter(None, map(tick_of, histories.values())))
    tick = median(ticks) if len(ticks) > 1 else 0
    pool = pool_of([shape_of(logs, _FALSE_MARK_CHANCE, None, tick).noise for logs in histories.values()])
    shapes = {number: shape_of(logs, chance, pool, tick) for number, logs in histories.items()}
    return shapes, pool_of([shape.noise for shape in shapes.values()])


def _compare(case: Case, figure: float, levels: list[Level], noise: Noise, chance: float, threshold: float) -> Finding:
    def against(level: Level) -> Finding:
        distance = _log_time(figure, case.is_rate) - level.mean
        needed = max(log1p(threshold), noise.reach(chance) * sqrt(1 + 1 / level.count))
        # Past this, expm1 would overflow.
        change, limit = expm1(distance), expm1(min(needed, 100))
        verdict, doubt = CaseVerdict.SAME, None
        if abs(distance) >= needed - _ROUNDING:
            verdict = CaseVerdict.SLOWER if distance > 0 else CaseVerdict.FASTER
        elif change >= max(LARGE, threshold) or limit > max(TOO_NOISY, 2 * threshold):
            verdict, doubt = CaseVerdict.UNSURE, Doubt.NOISY
        elif change >= threshold and distance >= _NEARLY * needed:
            verdict, doubt = CaseVerdict.UNSURE, Doubt.BORDERLINE
        return Finding(verdict, doubt, _figure(level.mean, case.is_rate), level.count, change, noise.deviation, limit)

    newest = against(levels[-1])
    if levels[-1].count > 1:
        return newest
    # Only the newest commit is at its level. That may be a step or an outlier, so the level before counts too.
    earlier = against(levels[-2])
    slower = [finding for finding in (newest, earlier) if finding.verdict == CaseVerdict.SLOWER]
    if len(slower) == 1:
        return replace(slower[0], verdict=CaseVerdict.UNSURE, doubt=Doubt.JUST_CHANGED)
    return min(newest, earlier, key=lambda finding: abs(finding.change or 0))


def _allowing_for_a_jump(finding: Finding, case: Case, figure: float, newest: float) -> Finding:
    """A case that gets faster at most commits looks noisy, and its baseline lags so far that it hides a doubling."""
    if finding.doubt != Doubt.NOISY:
        return finding
    jump = expm1(_log_time(figure, case.is_rate) - newest)
    if jump < max(_JUMP, finding.change or 0):
        return finding
    return replace(finding, baseline=_figure(newest, case.is_rate), commits=1, change=jump)


def _without_a_test(case: Case, logs: list[float]) -> Finding:
    if not case.history or (case.figure is not None and not logs):
        return Finding(CaseVerdict.NEW)
    if case.figure is None and case.history[-1] is None:
        return Finding(CaseVerdict.UNSURE, Doubt.FAILED_BEFORE)
    recent = logs[-FEWEST_COMMITS:]
    baseline = _figure(median(recent), case.is_rate)
    if case.figure is None:
        return Finding(CaseVerdict.FAILED, None, baseline, len(recent))
    change = expm1(_log_time(case.figure, case.is_rate) - median(recent))
    return Finding(CaseVerdict.UNSURE, Doubt.SHORT, baseline, len(recent), change)


def _spikes_in(shapes: dict[int, Shape], noises: dict[int, Noise], chance: float) -> list[list[float]]:
    """Outliers that would have failed a check, if the history has a habit of them.

    For each commit that had any: their sizes in standard deviations.
    """
    by_age, longest = defaultdict(list), 0
    for number, shape in shapes.items():
        newest, noise = shape.levels[-1].places[-1], noises[number]
        longest = max(longest, newest + 1)
        for place, distance in shape.outliers.items():
            if abs(distance) > noise.reach(chance):
                by_age[newest - place].append(abs(distance) / noise.deviation)
    is_a_habit = len(by_age) >= max(2, 1 + longest // 10)
    return list(by_age.values()) if is_a_habit else []


def _allowing_for_spikes(findings: list[Finding], spikes: list[list[float]]) -> list[Finding]:
    """A slow-down is in doubt unless it is twice as large, or in twice as many cases, as the history's spikes."""
    if not spikes:
        return findings
    # The second worst commit sets each bar, so that a single broken one does not.
    at_once, size = sorted(map(len, spikes))[-2], sorted(map(max, spikes))[-2]
    if sum(finding.verdict == CaseVerdict.SLOWER for finding in findings) > 2 * at_once:
        return findings

    def is_like_a_spike(finding: Finding) -> bool:
        if finding.verdict != CaseVerdict.SLOWER or finding.change is None or finding.noise is None:
            return False
        return log1p(finding.change) / finding.noise < 2 * size

    return [
        replace(finding, verdict=CaseVerdict.UNSURE, doubt=Doubt.SPIKY) if is_like_a_spike(finding) else finding
        for finding in findings
    ]


def _logs_of(case: Case) -> list[float]:
    return [_log_time(value, case.is_rate) for value in case.history[-MOST_COMMITS:] if value is not None]


def _log_time(figure: float, is_rate: bool) -> float:
    logarithm = log(min(max(figure, SMALLEST_FIGURE), LARGEST_FIGURE))
    return -logarithm if is_rate else logarithm


def _figure(log_time: float, is_rate: bool) -> float:
    return exp(-log_time if is_rate else log_time)
