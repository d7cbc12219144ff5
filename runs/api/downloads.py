from django.http import Http404, HttpResponse, HttpResponseRedirect
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from runs.api.base import CatalogView
from runs.api.description import api_description, replies
from runs.api.renderers import json_response
from runs.models import ExportKind, PublicExport


class LatestExport(CatalogView):
    @extend_schema(summary="Redirects to the latest export of the whole catalog", responses=replies(None, 302))
    def get(self, request: Request) -> HttpResponse:
        return _redirect_to_latest(ExportKind.MANIFESTS, "export")


class LatestFlatTable(CatalogView):
    @extend_schema(
        summary="Redirects to the latest Parquet table, which has a row for each listed run",
        responses=replies(None, 302),
    )
    def get(self, request: Request) -> HttpResponse:
        return _redirect_to_latest(ExportKind.FLAT_TABLE, "table")


def _redirect_to_latest(kind: ExportKind, noun: str) -> HttpResponse:
    if latest := PublicExport.objects.latest_first(kind).first():
        return HttpResponseRedirect(latest.get_absolute_url())
    raise Http404(f"No {noun} is ready yet. One is made in the background; ask again in a minute.")


class Description(CatalogView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return json_response(api_description(), 200)
