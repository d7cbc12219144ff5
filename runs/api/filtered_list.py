"""A list route that takes `filter`, as its page does."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import serializers

from kernelindex.lib.web.paging import Page
from kernelindex.lib.web.word_filter import MAX_LENGTH, WordFilter
from runs.api.base import CatalogView, Paging, Parameters, validated
from runs.queries.filters import filtered

M = TypeVar("M", bound=Model)


class Words(serializers.Serializer[None]):
    filter = serializers.CharField(
        default="", allow_blank=True, max_length=MAX_LENGTH, help_text="Words that must each match, as on the page"
    )


class FilteredPaging(Paging, Words):
    pass


class FilteredListView(CatalogView):
    filter_backends = [DjangoFilterBackend]
    filterset_class: Any
    paging: Parameters = FilteredPaging
    word_filter: WordFilter

    def page(self, rows: QuerySet[M], order: Sequence[str]) -> Page[M]:
        rows = filtered(self.filterset_class, self.request.query_params, rows)
        asked = validated(self.paging, self.request.query_params)
        return self.word_filter.page(rows, asked["filter"], order, asked.get("cursor"), asked["limit"])
