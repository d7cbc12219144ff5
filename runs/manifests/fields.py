"""Value types that several kinds of manifest share."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, Strict
from pydantic.alias_generators import to_camel

MAX_SAFE_INTEGER = 2**53 - 1
NANOSECONDS_PER = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "s": 10**9}

_DURATION = re.compile(r"([0-9]{1,30}(?:\.[0-9]{1,30})?)\s?(ns|us|µs|ms|s)")
_TIME = r"\d\d:\d\d(:\d\d(\.\d{1,9})?)?"
_UTC_INSTANT = re.compile(rf"\d{{4}}-\d\d-\d\dT{_TIME}Z", re.ASCII)
_ZONED_INSTANT = re.compile(rf"\d{{4}}-\d\d-\d\d[T ]{_TIME} ?(Z|[+-]\d\d(:?[0-5]\d)?)", re.ASCII | re.IGNORECASE)
_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Part(BaseModel):
    """An immutable JSON object: camelCase on the wire, snake_case in Python, no unknown fields."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", frozen=True, populate_by_name=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # pydantic copies cached properties too, which would give a changed spec the old digest.
        copy = super().model_copy(update=update, deep=deep)
        for cached in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[cached]
        return copy


def to_nanoseconds(amount: float | str, unit: str) -> int:
    # Through the decimal spelling, so that 0.0000285 ms is the 28.5 ns it reads as.
    return int((Decimal(str(amount)) * NANOSECONDS_PER[unit]).to_integral_value(ROUND_HALF_UP))


def format_instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _read_duration(value: object) -> object:
    if not isinstance(value, str):
        return value
    if match := _DURATION.fullmatch(value):
        return to_nanoseconds(match[1], match[2])
    raise ValueError("should be whole nanoseconds, or a number and a unit such as '1.6 ms'")


# The runs of one file often share their date.
@lru_cache(64)
def _read_instant(text: str) -> str:
    if not _ZONED_INSTANT.fullmatch(text):
        raise ValueError(
            "should be an instant with its zone, such as 2026-03-05T08:38:15Z or 2026-03-05T10:38:15+02:00"
        )
    moment = datetime.fromisoformat(text.upper())
    if not _EARLIEST <= moment <= _LATEST:
        raise ValueError("should not be before 1970" if moment < _EARLIEST else "should not be after 9999")
    # The format's own spelling is kept as it came, because it is part of the digest.
    return text if _UTC_INSTANT.fullmatch(text) else format_instant(moment)


def _as_set(values: list[str]) -> list[str]:
    # The format orders text by UTF-16 code unit, as RFC 8785 orders keys.
    return sorted(set(values), key=lambda value: value.encode("utf-16-be"))


SetLike = AfterValidator(_as_set)

Text = Annotated[str, Strict(), Field(pattern=r"^[^\x00]*$")]
Text50 = Annotated[Text, Field(max_length=50)]
Text100 = Annotated[Text, Field(max_length=100)]
Text200 = Annotated[Text, Field(max_length=200)]
Text500 = Annotated[Text, Field(max_length=500)]
Text1000 = Annotated[Text, Field(max_length=1000)]
Text2000 = Annotated[Text, Field(max_length=2000)]
Token = Annotated[str, Strict(), Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=200)]
Slug = Annotated[str, Strict(), Field(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=100)]
Name = Annotated[str, Strict(), Field(pattern=r"^[a-z0-9][a-z0-9._-]*$", max_length=200)]
Digest = Annotated[str, Strict(), Field(pattern=r"^sha256:[0-9a-f]{64}$")]
CommitHash = Annotated[str, Strict(), Field(pattern=r"^[0-9a-f]{40}$")]
Instant = Annotated[str, Strict(), AfterValidator(_read_instant)]

Flag = Annotated[bool, Strict()]
Integer = Annotated[int, Strict(), Field(ge=-MAX_SAFE_INTEGER, le=MAX_SAFE_INTEGER)]
Count = Annotated[int, Strict(), Field(ge=0, le=MAX_SAFE_INTEGER)]
PositiveCount = Annotated[int, Strict(), Field(gt=0, le=MAX_SAFE_INTEGER)]
Duration = Annotated[Count, BeforeValidator(_read_duration)]
Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Magnitude = Annotated[Number, Field(ge=0)]
PositiveNumber = Annotated[Number, Field(gt=0)]
Ratio = Annotated[Number, Field(ge=0, le=1)]


class ArtifactRef(Part):
    uri: Text2000
    digest: Digest
