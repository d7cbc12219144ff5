from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.parsers import BaseParser

from runs.manifests.intake import IntakeError, check_value, decode_text, parse_json


class StrictJsonParser(BaseParser):
    """DRF's own parser lets NUL, repeated keys and 1e999 through, and reads a body of any size."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            document = parse_json(decode_text(body), check_values=False)
        except IntakeError as error:
            raise ParseError(str(error)) from None
        try:
            self.check(document)
        except IntakeError as error:
            raise ValidationError(str(error)) from None
        return document

    def check(self, document: Any) -> None:
        check_value(document)
