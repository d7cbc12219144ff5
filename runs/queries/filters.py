"""Filters that pages and API routes share."""

from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import django_filters as filters
from django.db.models import Max, Q, QuerySet

from kernelindex.lib.web.paging import BadParameter
from runs.catalog_facts import until_next_write
from runs.manifests.run import STATUSES
from runs.models import Device, Implementation, Operation, Run, Term
from runs.models.index import totals_of
from runs.models.manifests import FROM_ITS_DESCRIBER, SITE, OperationQuerySet
from runs.models.run_references import first_id_at
from runs.policy import caveats, evidence
from runs.search.reading.understanding import understand
from runs.vocabulary.primitives import PRIMITIVES

Rows = TypeVar("Rows", bound=QuerySet[Any])
# Up to this many are found through their operations and then sorted. More are found sooner by walking the list.
_FEW_RUNS = 3000
_MANY_RUNS = 5000
_NAMES = {"q": "search", "hardware": "GPU", "externalId": "external id", "comparisonKey": "comparison key"}


def filtered(filter_set: Any, parameters: Any, rows: Rows) -> Rows:
    chosen = filter_set(parameters, rows)
    if not chosen.is_valid():
        name, causes = next(iter(chosen.errors.items()))
        raise BadParameter(name, " ".join(causes)[:300])
    found: Rows = chosen.qs
    return found


def in_words(filter_set: Any, parameters: Any) -> dict[str, str]:
    """The filters that these parameters set, as a table names them."""
    given = {name: parameters.get(name, "").strip() for name in filter_set.base_filters}
    return {name: f"{_NAMES.get(name, name)}: {value}" for name, value in given.items() if value}


def _choices(values: Any) -> list[tuple[str, str]]:
    return [(value, value) for value in values]


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    operation = filters.CharFilter("operation_id", max_length=200, help_text="An operation's slug")
    primitive = filters.ChoiceFilter(method="of_primitive", choices=_choices(PRIMITIVES))
    hardware = filters.CharFilter(
        method="on_hardware", max_length=200, help_text="A product, a product with its form factor, or a GPU's slug"
    )
    source = filters.CharFilter("source_id", max_length=200, help_text="A source's slug")
    project = filters.CharFilter(method="of_project", max_length=200, help_text="A project's slug")
    status = filters.ChoiceFilter(choices=_choices(STATUSES))
    evidence = filters.ChoiceFilter(choices=_choices(evidence.MEANINGS))
    since = filters.IsoDateTimeFilter(method="observed_since", help_text="Observed at or after this instant")
    externalId = filters.CharFilter("external_id", max_length=500, help_text="The source's own name for the result")
    comparisonKey = filters.CharFilter("group_id", max_length=200)
    caveat = filters.ChoiceFilter(method="with_caveat", choices=_choices(caveats.MESSAGES))

    def of_primitive(self, runs: QuerySet[Run], name: str, slug: str) -> QuerySet[Run]:
        mapped = runs.filter(group__workload__case_key__startswith=f"{slug}/")
        sizes = dict(Operation.objects.with_term(f"primitive:{slug}").values_list("slug", "run_count"))
        return mapped.filter(operation__in=list(sizes)) if sum(sizes.values()) <= _FEW_RUNS else mapped

    def on_hardware(self, runs: QuerySet[Run], name: str, value: str) -> QuerySet[Run]:
        devices = Device.objects.filter(Q(slug=value) | Q(name=value) | Q(product=value))
        return runs.filter(device__in=list(devices.values_list("slug", flat=True)))

    def of_project(self, runs: QuerySet[Run], name: str, slug: str) -> QuerySet[Run]:
        own = runs.filter(FROM_ITS_DESCRIBER, implementation__project__slug=slug)
        totals = totals_of(f"project:{slug}")
        return own if totals.runs <= _MANY_RUNS else self.of_large_project(runs, slug, totals)

    def of_large_project(self, runs: QuerySet[Run], slug: str, totals: Term) -> QuerySet[Run]:
        return runs.filter(FROM_ITS_DESCRIBER, _of_implementations_in(slug))

    def observed_since(self, runs: QuerySet[Run], name: str, value: datetime) -> QuerySet[Run]:
        # Nothing is observed outside these years, and the ends of the calendar overflow on the way to UTC.
        if value.year >= 9999:
            return runs.none()
        if value.year < 1969:
            return runs
        # The ids have an index, and the dates none.
        return runs.filter(id__gte=first_id_at(value), observed_at__gte=value.astimezone(UTC))

    def with_caveat(self, runs: QuerySet[Run], name: str, value: str) -> QuerySet[Run]:
        return runs.filter(**{value: True})


class ListedRunFilter(RunFilter):
    """For runs that are all listed, and so are counted in the index."""

    def of_large_project(self, runs: QuerySet[Run], slug: str, totals: Term) -> QuerySet[Run]:
        """The list then starts at its newest run, and need not pass all newer ones of other projects."""
        assert totals.last_observed_at
        newer = first_id_at(totals.last_observed_at + timedelta(milliseconds=1))
        return super().of_large_project(runs, slug, totals).filter(id__lt=newer)


class RecordFilter(RunFilter):
    """For records, which are listed by the date in the field `dated_by`."""

    dated_by = "record_at"

    def of_large_project(self, runs: QuerySet[Run], slug: str, totals: Term) -> QuerySet[Run]:
        """The list then starts at its newest record, and need not pass all newer ones of other projects."""
        newest = self.newest_date(slug)
        if newest is None:
            return runs.none()
        return super().of_large_project(runs, slug, totals).filter(**{f"{self.dated_by}__lte": newest})

    def newest_date(self, project: str) -> datetime | None:
        return _newest_record_date(project)


class HolderFilter(RecordFilter):
    dated_by = "holder_since"

    def newest_date(self, project: str) -> datetime | None:
        return _newest_holder_date(project)


@until_next_write
def _newest_record_date(project: str) -> datetime | None:
    """A record is dated by its observation, unless it was submitted. The index has the last of the listed runs'."""
    records = Run.objects.records().filter(_of_implementations_in(project))
    latest = [
        totals_of(f"project:{project}").last_observed_at,
        _latest(records.filter(superseded_by__isnull=False), "record_at"),
        _latest(records.filter(~Q(owner=SITE)), "record_at"),
    ]
    if (bound := max(filter(None, latest), default=None)) is None:
        return None
    return records.filter(record_at__lte=bound).order_by("-record_at").values_list("record_at", flat=True).first()


@until_next_write
def _newest_holder_date(project: str) -> datetime | None:
    return _latest(Run.objects.listed().filter(_of_implementations_in(project)), "holder_since")


def _latest(runs: QuerySet[Run], field: str) -> datetime | None:
    """By implementation first. For one maximum, PostgreSQL would walk everyone's records until it met one of these."""
    dates: list[datetime | None] = [date for _, date in runs.values_list("implementation").annotate(Max(field))]
    return max(filter(None, dates), default=None)


def _of_implementations_in(project: str) -> Q:
    """From the keys, PostgreSQL knows that it has many runs. From a join it expects few, and sorts them all."""
    keys = Implementation.objects.filter(project__slug=project).values_list("key", flat=True)
    return Q(implementation__in=list(keys))


class OperationFilter(filters.FilterSet):  # type: ignore[misc]
    q = filters.CharFilter(method="matching", max_length=200, help_text="As in the search box")
    family = filters.CharFilter(max_length=100)
    source = filters.CharFilter(method="with_term", max_length=100, help_text="A source's slug")
    tag = filters.CharFilter(method="with_term", max_length=200, help_text="One of an operation's tags")

    def with_term(self, operations: OperationQuerySet, name: str, value: str) -> OperationQuerySet:
        return operations.with_term(value if name == "tag" else f"{name}:{value}")

    def matching(self, operations: OperationQuerySet, name: str, value: str) -> OperationQuerySet:
        query, _ = understand(value)
        for wanted in query.filters:
            operations = operations.with_term(wanted.term)
        return operations if query.filters else operations.none()
