"""Rows of the small tables, such as sources and protocols, of which many pages show the same few."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from django.db import models

from kernelindex.lib.db.keyed import rows_by_key
from runs.catalog_facts import until_next_write_up_to

M = TypeVar("M", bound=models.Model)
_MOST_ROWS = 400


def kept_rows(model: type[M], keys: Iterable[str]) -> Mapping[str, M]:
    """By primary key. All threads share them, so nobody may change one."""
    return _rows(model, frozenset(keys))


@until_next_write_up_to(_MOST_ROWS, size_of=len)
def _rows(model: type[models.Model], keys: frozenset[str]) -> dict[str, Any]:
    return rows_by_key(model, keys)
