"""Paging by cursor, so that the last page of a long list costs what the first does."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, Generic, TypeVar

from django.core.exceptions import BadRequest, ValidationError
from django.db import models

from runs.manifests.intake import parse_json

M = TypeVar("M", bound=models.Model)


class BadParameter(BadRequest):
    """Pages and the API answer it with a 400."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    next_cursor: str | None


def page_of(rows: models.QuerySet[M], order: Sequence[str], cursor: str | None, size: int) -> Page[M]:
    """`order` is one unique field, or any field and then a unique one in the same direction. Neither may be null."""
    names = [name.removeprefix("-") for name in order]
    if cursor:
        values, beyond = _read(cursor, rows, names), "lt" if order[0].startswith("-") else "gt"
        if len(names) == 1:
            rows = rows.filter(**{f"{names[0]}__{beyond}": values[0]})
        else:
            # The first condition alone bounds the scan of an index.
            past = models.Q(**{f"{names[0]}__{beyond}": values[0]}) | models.Q(**{f"{names[1]}__{beyond}": values[1]})
            rows = rows.filter(past, **{f"{names[0]}__{beyond}e": values[0]})
    found = list(rows.order_by(*order)[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    last = [attrgetter(name.replace("__", "."))(found[size - 1]) for name in names]
    return Page(found[:size], base64.urlsafe_b64encode(json.dumps(last, default=str).encode()).decode().rstrip("="))


def _read(cursor: str, rows: models.QuerySet[Any], names: Sequence[str]) -> list[Any]:
    try:
        values = parse_json(base64.urlsafe_b64decode(cursor + "==").decode())
        if not isinstance(values, list):
            raise ValueError
        fields: list[Any] = [rows.query.chain().resolve_ref(name).output_field for name in names]
        return [_checked(field, value) for field, value in zip(fields, values, strict=True)]
    except (ValueError, TypeError, OverflowError, ValidationError):
        raise BadParameter("cursor", "Pass a cursor as you got it, with the same sorting.") from None


def _checked(field: Any, value: object) -> object:
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise ValueError
    read = field.to_python(value)
    if read is None or (isinstance(read, int) and abs(read) >= 2**31 and not isinstance(field, models.BigIntegerField)):
        raise ValueError
    if isinstance(read, int) and abs(read) >= 2**63:
        raise ValueError
    return read.astimezone(UTC) if isinstance(read, datetime) else read
