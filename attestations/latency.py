"""A latency as people type it."""

import re
from decimal import Decimal

from runs.manifests.fields import NANOSECONDS_PER, to_nanoseconds

MAX_NS = 86_400 * 10**9
_PREFIXES = {"n": "ns", "nano": "ns", "u": "us", "µ": "us", "μ": "us", "micro": "us", "m": "ms", "milli": "ms", "": "s"}
_SECONDS = ("s", "sec", "secs", "second", "seconds")
_UNITS = {prefix + seconds: unit for prefix, unit in _PREFIXES.items() for seconds in _SECONDS}
_TYPED = re.compile(r"[~≈]?\s*([0-9.,][0-9.,\s_']*)(e[+-]?[0-9]{1,3})?\s*([^\W\d]*)\.?")
_EXAMPLE = "such as 1.6 ms or 1600 us"


class UnreadableLatency(ValueError):
    pass


def parse_latency(text: str) -> int:
    """In nanoseconds. Neither a unit nor the meaning of a comma is guessed."""
    typed = _TYPED.fullmatch(text.strip().lower().replace("−", "-"))
    if not typed:
        raise UnreadableLatency(f"Give one positive number and its unit, {_EXAMPLE}.")
    digits, exponent, unit = typed.groups()
    if not unit:
        raise UnreadableLatency(f"Which unit is that in? Add ns, us, ms or s, {_EXAMPLE}.")
    if unit not in _UNITS:
        raise UnreadableLatency(f"“{unit}” is no unit of time. Use ns, us, ms or s.")
    amount = Decimal(_plain_number(digits.strip()) + (exponent or ""))
    return whole_nanoseconds(amount * NANOSECONDS_PER[_UNITS[unit]])


def whole_nanoseconds(exact: Decimal) -> int:
    if not (exact.is_finite() and 1 <= exact <= MAX_NS):
        raise UnreadableLatency("A latency lies between one nanosecond and one day.")
    return to_nanoseconds(str(exact), "ns")


def _plain_number(digits: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        as_thousands, as_decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise UnreadableLatency(f"Is {digits} {as_thousands} or {as_decimal}? Type one of those.")
    if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", digits):
        return digits.replace(",", ".")
    # Thousands in groups of three, then perhaps decimals after another mark: 1,600.5 or 1 600,5.
    if grouped := re.fullmatch(r"([1-9]\d{0,2}([.,\s_'])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", digits):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    raise UnreadableLatency(f"“{digits}” is not a number. Type it plainly, {_EXAMPLE}.")
