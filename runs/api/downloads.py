from django.http import Http404, HttpResponse, HttpResponseRedirect
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from runs.api.base import CatalogView
from runs.api.description import api_description, replies
from runs.models import PublicExport


class LatestExport(CatalogView):
    @extend_schema(summary="Redirects to the latest export of the whole catalog", responses=replies(None, 302))
    def get(self, request: Request) -> HttpResponse:
        if export := PublicExport.objects.latest_first().first():
            return HttpResponseRedirect(export.get_absolute_url())
        raise Http404("No export is ready yet. One is made in the background; ask again in a minute.")


class Description(CatalogView):
    schema = None

    def get(self, request: Request) -> Response:
        return Response(api_description())
