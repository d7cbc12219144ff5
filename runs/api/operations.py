from collections import defaultdict

from django.db.models import Q
from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request

from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.filtered_list import FilteredListView, FilteredPaging, Words
from runs.api.operation_json import OperationDossier, operation_dossier
from runs.models import Operation, OperationTerm
from runs.queries import table_filters
from runs.queries.filters import OperationFilter
from runs.queries.group_readers import reader_of
from runs.queries.lookup import find_operation
from runs.queries.operation_groups import OperationGroups


class OperationRow(json_types.Named):
    family: str
    tags: list[str]
    workloads: int
    runs: int
    warnings: list[json_types.WrittenWarning]


class OperationPage(json_types.Listing):
    operations: list[OperationRow]


class OperationPaging(FilteredPaging):
    # Clients of the TypeScript site expect every operation at once.
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=1000)


class OperationList(FilteredListView):
    queryset = Operation.objects.none()
    paging = OperationPaging
    filterset_class = OperationFilter
    word_filter = table_filters.OPERATIONS

    @route("Operations with a listed run", query=OperationPaging, name="operations_list")
    def get(self, request: Request) -> OperationPage:
        page = self.page(Operation.objects.listed(), ["slug"])
        tags = defaultdict(list)
        kinds = Q(*(Q(term__startswith=kind) for kind in ("source:", "dtype:", "device:", "model:")), _connector=Q.OR)
        for slug, term in OperationTerm.objects.filter(kinds, operation__in=page.rows).values_list("operation", "term"):
            tags[slug].append(term)
        return {"operations": [_row(row, tags[row.slug]) for row in page.rows], **as_json.listing(page)}


def _row(operation: Operation, tags: list[str]) -> OperationRow:
    return {
        **as_json.named(operation),
        "family": operation.family,
        "tags": sorted(tags),
        "workloads": operation.workload_count,
        "runs": operation.run_count,
        "warnings": as_json.written_warnings(operation),
    }


class Choice(Words):
    workload = serializers.CharField(default="", allow_blank=True, max_length=100, help_text="An id from workloads")
    cohort = serializers.CharField(default="", allow_blank=True, max_length=200, help_text="A key from cohortOptions")


class OperationDetail(CatalogView):
    @route("An operation, with one group's ranking", query=Choice, reference="Its slug or digest")
    def get(self, request: Request, reference: str) -> OperationDossier:
        asked, operation = validated(Choice, request.query_params), find_operation(reference)
        reader = reader_of(operation)
        group, _ = reader.choose(key=asked["cohort"], workload=asked["workload"])
        if group is None and (asked["cohort"] or asked["workload"]):
            raise Http404("This operation has no such workload or cohort.")
        matching = table_filters.RUNS_OF_A_GROUP.condition(asked["filter"])
        # With no listed run, any of its groups still says what the operation is.
        group = group or OperationGroups.of(operation).all[0]
        return operation_dossier(operation, group, reader, matching)
