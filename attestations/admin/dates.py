"""Picking rows by date in a list."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR
from django.http import HttpRequest


class DateRangeFilter(admin.FieldListFilter):
    """From one day until another, both included, in UTC. Django's own offers only spans that end today."""

    template = "attestations/admin/date_range.html"

    def expected_parameters(self) -> list[str | None]:
        name = self.field_path.removesuffix("_at")
        return [f"{name}_from", f"{name}_until"]

    def _typed(self) -> list[str]:
        given: Any = self.used_parameters
        return [given.get(name, [""])[-1] for name in self.expected_parameters()]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        for text, lookup, moment in zip(self._typed(), ("gte", "lte"), (time.min, time.max), strict=True):
            if text:
                try:
                    bound = datetime.combine(date.fromisoformat(text), moment, UTC)
                except ValueError as error:
                    raise IncorrectLookupParameters(error) from None
                queryset = queryset.filter(**{f"{self.field_path}__{lookup}": bound})
        return queryset

    def choices(self, changelist: Any) -> Iterator[Any]:
        own = self.expected_parameters()
        yield {
            "bounds": list(zip(("From", "Until"), own, self._typed(), strict=True)),
            "carried": [(name, value) for name, value in changelist.params.items() if name not in (*own, PAGE_VAR)],
        }
