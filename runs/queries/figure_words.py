"""Filtering by a figure as it is shown: `51.7`, `51` and `µs` each match 51,683 ns."""

import re
from bisect import bisect_left
from collections.abc import Callable
from decimal import Decimal

from django.db.models import F, FloatField, Q
from django.db.models.functions import Cast, NullIf
from django.db.models.lookups import GreaterThanOrEqual, LessThan

from kernelindex.lib.web.word_filter import Matcher, any_of, label, shown_if
from runs.display.formatting import format_ratio, latency_parts, rate_number
from runs.display.roofline import BEATS_THE_ESTIMATE, FITS_IN_CACHE, MEMORY_UNITS, memory_parts, share_number
from runs.manifests.metrics import LATENCY, RATE_UNITS, SCORE

_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9})?"
_LATENCY = re.compile(rf"({_NUMBER})?(ns|µs|ms|s)?")
_RATE = re.compile(rf"({_NUMBER})?({'|'.join(RATE_UNITS.values()).lower()})?")
_IS_RATE = ~Q(metric_code__in=[LATENCY.code, SCORE.code])
_RATIO = re.compile(rf"({_NUMBER})[×x]?")
_NANOSECONDS = {"ns": range(10**3), "µs": range(10**3, 10**6), "ms": range(10**6, 10**9), "s": range(10**9, 10**18)}
_STEPS_IN_ONE = 10**9
_SHARE = re.compile(rf"({_NUMBER})%?")
_MEMORY = re.compile(rf"({_NUMBER})?({'|'.join(MEMORY_UNITS).lower()})?")
_BYTES = {"kib": range(1, 2**20), "mib": range(2**20, 2**30), "gib": range(2**30, 2**53)}


def primary_figure(word: str) -> Q:
    is_score = Q(metric_code=SCORE.code)
    if word.lower() == "score":
        return is_score
    return any_of(latency("latency_ns")(word), shown_if(is_score, latency("figure", per_ns=1e-9))(word), _rate(word))


def _rate(word: str) -> Q:
    if not (parts := _RATE.fullmatch(word.lower())):
        return Q()
    number, label = parts.groups()
    units = [unit for unit, own in RATE_UNITS.items() if label in (None, own.lower())]
    in_unit = any_of(*(Q(metric_code__endswith=f":{unit}") for unit in units))
    if not number:
        return in_unit
    span = _shown_as(number, range(_STEPS_IN_ONE**2), lambda steps: rate_number(steps / _STEPS_IN_ONE))
    return Q(figure__gte=span.start / _STEPS_IN_ONE, figure__lt=span.stop / _STEPS_IN_ONE) & in_unit


def floor_share(word: str) -> Q:
    """With the remark that stands under it."""
    if parts := _SHARE.fullmatch(word):
        span = _shown_as(parts[1], range(_STEPS_IN_ONE**2), lambda steps: share_number(steps / _STEPS_IN_ONE))
        return Q(floor_share__gte=span.start / _STEPS_IN_ONE, floor_share__lt=span.stop / _STEPS_IN_ONE)
    remarks = {FITS_IN_CACHE: Q(fits_cache=True), BEATS_THE_ESTIMATE: Q(fits_cache=False, floor_share__gt=1)}
    return any_of(*(label(remark, condition)(word) for remark, condition in remarks.items()))


def peak_memory(word: str) -> Q:
    if word.lower() == "peak":
        return Q(peak_memory_bytes__gt=0)
    if not (parts := _MEMORY.fullmatch(word.lower())):
        return Q()
    number, unit = parts.groups()
    spans = [_BYTES[unit]] if unit else list(_BYTES.values())
    if number:
        spans = [_shown_as(number, span, lambda size: memory_parts(size)[0]) for span in spans]
    return any_of(*(Q(peak_memory_bytes__gte=span.start, peak_memory_bytes__lt=span.stop) for span in spans if span))


def gain_over(other: str) -> Matcher:
    """The speed-up of a run's figure over the one in this field."""
    return lambda word: any_of(
        shown_if(~_IS_RATE, ratio(other, "figure"))(word), shown_if(_IS_RATE, ratio("figure", other))(word)
    )


def latency(field: str, per_ns: float = 1) -> Matcher:
    """`per_ns` is a nanosecond in the field's unit."""

    def matching(word: str) -> Q:
        parts = _LATENCY.fullmatch(re.sub("[uμ]s$", "µs", word.lower()))
        if not parts:
            return Q()
        number, unit = parts.groups()
        spans = [_NANOSECONDS[unit]] if unit else list(_NANOSECONDS.values())
        if number:
            spans = [_shown_as(number, span, lambda ns: latency_parts(ns)[0]) for span in spans]
        bounds = [(span.start * per_ns, span.stop * per_ns) for span in spans if span]
        return any_of(*(Q(**{f"{field}__gte": low, f"{field}__lt": high}) for low, high in bounds))

    return matching


def ratio(dividend: str, divisor: str) -> Matcher:
    quotient = Cast(dividend, FloatField()) / NullIf(F(divisor), 0, output_field=FloatField())

    def shown(steps: int) -> str:
        return format_ratio(steps / _STEPS_IN_ONE).removesuffix("×")

    def matching(word: str) -> Q:
        if not (parts := _RATIO.fullmatch(word.lower())):
            return Q()
        span = _shown_as(parts[1], range(_STEPS_IN_ONE**2), shown)
        low, high = span.start / _STEPS_IN_ONE, span.stop / _STEPS_IN_ONE
        return Q(GreaterThanOrEqual(quotient, low), LessThan(quotient, high))

    return matching


def _shown_as(number: str, values: range, shown: Callable[[int], str]) -> range:
    """The values that are shown as this number, or as it with more decimals. Bisecting keeps the pages' rounding."""
    least = Decimal(number)
    beyond = least + Decimal(1).scaleb(-len(number.partition(".")[2]))
    start, stop = (bisect_left(values, bound, key=lambda value: Decimal(shown(value))) for bound in (least, beyond))
    return values[start:stop]
