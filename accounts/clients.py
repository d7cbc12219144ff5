"""Who sent a request, as limits count them."""

import ipaddress
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    return _address_in(request.META)


def _address_in(environ: Mapping[str, Any]) -> str:
    """The address that the outermost of our proxies saw. The client may have made up those before it."""
    peer = environ.get("REMOTE_ADDR", "")
    forwarded = environ.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if not 0 < settings.PROXY_COUNT <= len(forwarded):
        return str(peer)
    try:
        return str(ipaddress.ip_address(_without_port(forwarded[-settings.PROXY_COUNT].strip())))
    except ValueError:
        return str(peer)


def _without_port(address: str) -> str:
    """Some proxies add one, as in [::1]:80 or 10.0.0.1:80."""
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address


def client_of(request: HttpRequest) -> str:
    return client_in(request.META)


def client_in(environ: Mapping[str, Any]) -> str:
    """What a limit counts by: the IPv4 address, or the IPv6 /64, since one customer has all of that."""
    text = _address_in(environ)
    if ":" not in text:
        return text
    address = ipaddress.IPv6Address(text)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((address.packed, 64), strict=False))
