"""Addresses that differ from the request's in a few parameters."""

from functools import lru_cache
from urllib.parse import quote_plus

from django.http import HttpRequest


def querystring(request: HttpRequest, /, **changes: object) -> str:
    """What Django's tag of this name gives, without its deep copy. None removes a parameter."""
    changed = {name: [] if value is None else [str(value)] for name, value in changes.items()}
    parameters = dict(request.GET.lists()) | changed
    pairs = [_pair(name, value) for name, values in parameters.items() for value in values]
    return f"?{'&'.join(pairs)}" if pairs or request.GET else ""


@lru_cache(64)
def _pair(name: str, value: str) -> str:
    """The links around a table repeat the same few."""
    return f"{quote_plus(name)}={quote_plus(value)}"
