from typing import Any

from django.http import HttpResponse
from pydantic_core import to_json
from rest_framework.renderers import JSONRenderer


class JsonRenderer(JSONRenderer):
    """pydantic's encoder takes a quarter of the time of Python's."""

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else to_json(data, inf_nan_mode="null", fallback=self.encoder_class().default)


def json_response(data: Any, status: int) -> HttpResponse:
    """With one format there is nothing to put off, as the REST framework's own response does. None gives no body."""
    response = HttpResponse(JsonRenderer().render(data), content_type="application/json", status=status)
    if data is None:
        del response["Content-Type"]
    return response
