"""Picking rows by date in a list."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR
from django.db.models import Q
from django.http import HttpRequest

from runs.models.run_references import first_id_at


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
                queryset = queryset.filter(self.condition(lookup, bound))
        return queryset

    def condition(self, lookup: str, bound: datetime) -> Q:
        return Q(**{f"{self.field_path}__{lookup}": bound})

    def choices(self, changelist: Any) -> Iterator[Any]:
        own = self.expected_parameters()
        yield {
            "bounds": list(zip(("From", "Until"), own, self._typed(), strict=True)),
            "carried": [(name, value) for name, value in changelist.params.items() if name not in (*own, PAGE_VAR)],
        }


class ObservedFilter(DateRangeFilter):
    """Runs have no index by that date, but their ids begin with it."""

    def condition(self, lookup: str, bound: datetime) -> Q:
        if lookup == "gte":
            by_id = Q(id__gte=first_id_at(bound))
        else:
            by_id = Q(id__lt=first_id_at(bound + timedelta(milliseconds=1))) if bound.date() < date.max else Q()
        return super().condition(lookup, bound) & by_id
