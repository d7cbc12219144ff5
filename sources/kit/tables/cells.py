"""What a cell can mean as a number, or as a date and time."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dateutil import parser

from sources.kit.tables.units import split_time

DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy", "ymd")

# What pandas, spreadsheets and scripts write in place of a value.
_PLACEHOLDER = re.compile(
    r"[-–—?.…]*|#+|#[^\W\d][\w/¡¿ .]*[!?]|#(?:n/?[avd]|n\.a\.|н/д|getting_data)|#[¡¿].*|(?:err|fehler):\d+"
    r"|[-+]?(?:nan|inf|infinity|∞)|<na>|nat|n/?a|null|oom|err|error|fail|failed|timeout|skipped|unsupported"
    r"|.*(?:out of memory|outofmemory|not supported).*",
    re.I,
)
# What a spreadsheet shows once the cell loses its date format: days, and the time as a fraction.
_SERIAL = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?", re.ASCII)
_SERIAL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# These add nothing. dateutil knows few spellings of weekdays, and takes UTC+2 to lie west of Greenwich.
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th)(?=\b|t\d)|utc|gmt|z")
_THREE_PARTS = r"(\d+|[a-z]+)[-/., ]+(\d+|[a-z]+)[-/., ]+(\d+)\.*|(\d{4})(\d\d)(\d\d)"
_DATE = re.compile(rf"(?P<day>{_THREE_PARTS})(?P<time>[at, ]+\d\d?:\d\d.*|t\d{{6}}.*|)", re.ASCII)
_ENGLISH = parser.parserinfo()
_YEAR_MONTH_DAY = re.compile(r"\d\d(\d\d)? (\d\d?|[a-z]+) \d\d?")


def _number_pattern(mark: str, separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{separator} '’\u00a0\u202f\u2009])\d{{3}}(?:(?P=gap)\d{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+−]?)(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)(?:[{mark}](?P<part>\d*))?(?P<power>[eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )


_NUMBERS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}


def number_readings(text: str) -> dict[str, Decimal]:
    """Its value under each decimal mark that can read it."""
    readings = {}
    for mark, pattern in _NUMBERS.items():
        if (match := pattern.fullmatch(text)) and not (match["gap"] and match["power"]):
            sign = "-" if match["sign"] in ("-", "−") else ""
            whole = re.sub(r"\D", "", match["whole"])
            readings[mark] = Decimal(f"{sign}{whole or 0}.{match['part'] or ''}{match['power'] or ''}")
    return readings


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text))


def has_figures(cells: Iterable[str]) -> bool:
    return any(number_readings(split_time(cell)[0]) for cell in cells)


def is_whole(number: Decimal) -> bool:
    return number == number.to_integral_value()


def has_one_decimal(figures: Iterable[Decimal]) -> bool:
    return all(is_whole(figure * 10) for figure in figures)


@dataclass(frozen=True)
class Moment:
    # In UTC, which a time without a zone is taken to be.
    at: datetime
    # Spreadsheets drop the seconds unless told otherwise.
    has_seconds: bool


def date_readings(texts: Collection[str]) -> dict[str, dict[str, Moment]]:
    """Each text's meaning under each order that can read it."""
    serials_have_seconds = any(re.fullmatch(r"\d{5}[.,]\d{5,}", text) for text in texts)
    return {text: _readings(text, serials_have_seconds) for text in texts}


def _readings(text: str, serials_have_seconds: bool) -> dict[str, Moment]:
    text = _FILLER.sub("", " ".join(text.lower().split())).strip()
    if _SERIAL.fullmatch(text):
        seconds = round(Decimal(text.replace(",", ".")) * 86400)
        return dict.fromkeys(DATE_ORDERS, Moment(_SERIAL_EPOCH + timedelta(seconds=seconds), serials_have_seconds))
    if not (date := _DATE.fullmatch(text)):
        return {}
    parts = [part for part in date.groups()[1:-1] if part]
    year_first = {order: [parts[order.index(letter)] for letter in "ymd"] for order in DATE_ORDERS}
    fitting = {order: ymd for order, ymd in year_first.items() if _YEAR_MONTH_DAY.fullmatch(" ".join(ymd))}
    # A month's name, a year in front or points (day first) state the order, so such a date says nothing about others.
    if fitting and (re.search("[a-z.]", date["day"]) or len(parts[0]) == 4):
        moment = _parse(next(iter(fitting.values())), date["time"])
        return dict.fromkeys(DATE_ORDERS, moment) if moment else {}
    moments = {order: _parse(ymd, date["time"]) for order, ymd in fitting.items()}
    return {order: moment for order, moment in moments.items() if moment}


def _parse(ymd: list[str], time: str) -> Moment | None:
    """Left to itself, dateutil tries another order where one does not fit, and takes the century from today's date."""
    year, month, day = ymd
    if len(year) == 2:
        year = ("20" if int(year) < 70 else "19") + year
    try:
        month_number = _ENGLISH.month(month[:3] if len(month) == 4 else month) or int(month)
        at = parser.parse(f"{year}-{month_number}-{day}{time}", default=_SERIAL_EPOCH)
        if (at.year, at.month, at.day) != (int(year), month_number, int(day)):
            return None
        return Moment(at.astimezone(UTC), has_seconds=bool(re.search(r":\d\d:\d\d|t\d{6}", time)))
    except (ValueError, ArithmeticError):
        return None
