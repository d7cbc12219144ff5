"""CORS, ETags and the rate limit, for the routes that anyone may read."""

import hashlib
import ipaddress
import re
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.cache import get_conditional_response

from accounts.limits import LimitReached, client_of
from runs.api.problems import problem_response

_GENERATED_AT = re.compile(rb'"generatedAt":"[^"]*"')
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "ETag, Retry-After, X-Request-Id"}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, HEAD, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, If-None-Match",
    "Access-Control-Max-Age": "86400",
}


class ReadCounter:
    """In this process's memory, since counting a read in the database would cost more than the read."""

    def __init__(self) -> None:
        self._minute = timezone.now()
        self._reads: Counter[str] = Counter()

    def spend(self, request: HttpRequest) -> None:
        limit, client = settings.API_READS_PER_MINUTE, client_of(request)
        if not limit or (settings.API_LIMIT_SPARES_LOOPBACK and _is_loopback(client)):
            return
        if (minute := timezone.now().replace(second=0, microsecond=0)) != self._minute:
            self._minute, self._reads = minute, Counter()
        self._reads[client] += 1
        if self._reads[client] > limit:
            raise LimitReached(f"You can make {limit:,} requests a minute.", minute + timedelta(minutes=1))


READS = ReadCounter()


def _is_loopback(client: str) -> bool:
    try:
        return ipaddress.ip_network(client).network_address.is_loopback or client == "::/64"
    except ValueError:
        return False


class OpenReads:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if not (request.resolver_match and _is_open_read(request.resolver_match.func)):
            return response
        if request.method in ("GET", "HEAD") and response.status_code == 200 and isinstance(response, HttpResponse):
            # Weak, and blind to the time of the reply, so that it changes only when the answer does.
            etag = f'W/"{hashlib.blake2b(_GENERATED_AT.sub(b"", response.content), digest_size=16).hexdigest()}"'
            response["ETag"] = etag
            response.setdefault("Cache-Control", "no-cache")
            response = get_conditional_response(request, etag, response=response) or response
        for name, value in _CORS.items():
            response[name] = value
        return response

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        if not _is_open_read(view):
            return None
        if request.method == "OPTIONS":
            return HttpResponse(status=204, headers=_PREFLIGHT)
        try:
            READS.spend(request)
        except LimitReached as reached:
            return reached.mark(problem_response(request, 429, "limit_reached", str(reached)))
        return None


def _is_open_read(view: Any) -> bool:
    return getattr(getattr(view, "cls", None), "is_open_read", False)
