"""Counts for devices, projects and sources, read from the index."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Concat

from runs.models import Device, Source, Term

_LARGEST_SHOWN = 8


def with_totals(rows: QuerySet[Any], kind: str) -> QuerySet[Any]:
    """Those that have a listed run, each with `operations`, `runs`, `groups` and `last_observed_at`."""
    return _with_counts(rows, f"{kind}:", ["operations", "runs", "groups", "last_observed_at"])


def largest(rows: QuerySet[Any], kind: str) -> QuerySet[Any]:
    """The few with the most listed runs."""
    counted: QuerySet[Any] = rows.alias(run_count=Subquery(_term_of_row(f"{kind}:").values("runs")))
    return counted.filter(run_count__gt=0).order_by("-run_count", "slug")[:_LARGEST_SHOWN]


def devices_of(kind: str, slug: str) -> list[Any]:
    """Where a source's or a project's runs are from, the most runs first."""
    return list(_with_counts(Device.objects.all(), f"{kind}-device:{slug}/", ["runs"]).order_by("-runs", "slug"))


def sources_of_project(slug: str) -> list[Source]:
    return list(Source.objects.filter(Exists(_term_of_row(f"project-source:{slug}/"))).order_by("slug"))


def _with_counts(rows: QuerySet[Any], prefix: str, names: list[str]) -> QuerySet[Any]:
    term = _term_of_row(prefix)
    counted: QuerySet[Any] = rows.annotate(**{name: Subquery(term.values(name)) for name in names})
    return counted.filter(runs__gt=0)


def _term_of_row(prefix: str) -> QuerySet[Term]:
    return Term.objects.filter(text=Concat(Value(prefix), OuterRef("slug"), output_field=TextField()))
