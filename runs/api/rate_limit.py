"""The rate limit of the routes that anyone may read."""

import ipaddress
from collections import Counter
from datetime import timedelta
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from accounts.clients import client_of
from accounts.limits import LimitReached


class ReadCounter:
    """In this process's memory, since counting a read in the database would cost more than the read."""

    def __init__(self) -> None:
        self._minute = timezone.now()
        self._reads: Counter[str] = Counter()

    def spend(self, request: HttpRequest, reads: int = 1) -> None:
        limit, client = settings.API_READS_PER_MINUTE, client_of(request)
        if not limit or (settings.API_LIMIT_SPARES_LOOPBACK and _is_loopback(client)):
            return
        if (minute := timezone.now().replace(second=0, microsecond=0)) != self._minute:
            self._minute, self._reads = minute, Counter()
        self._reads[client] += reads
        if self._reads[client] > limit:
            raise LimitReached(f"You can make {limit:,} requests a minute.", minute + timedelta(minutes=1))


READS = ReadCounter()


@lru_cache(256)
def _is_loopback(client: str) -> bool:
    try:
        return ipaddress.ip_network(client).network_address.is_loopback or client == "::/64"
    except ValueError:
        return False
