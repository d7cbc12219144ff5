"""Addresses of the site's routes, by name, and those from elsewhere."""

import re
from functools import cache
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.db.models import Model
from django.urls import get_resolver, reverse
from django.utils.http import RFC3986_SUBDELIMS

_UNUSUAL = re.compile(r"[^A-Za-z0-9/._-]")


def path_to(name: str, *arguments: object) -> str:
    """What Django's `reverse` gives, in a tenth of its time, since a page has hundreds of links.

    It does not check the arguments against the route, nor know the admin's names: use `reverse` for those.
    """
    path = _route(name) % arguments
    return quote(path, safe=RFC3986_SUBDELIMS + "/~:@") if _UNUSUAL.search(path) else path


def url_to(name: str, *arguments: object) -> str:
    """With the site's address before it, for mail, files and API replies."""
    return settings.SITE_URL + path_to(name, *arguments)


def admin_url_of(row: Model) -> str:
    """Its page in the admin, for a mail to those who decide about it."""
    return settings.SITE_URL + reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def web_address(url: str | None) -> str:
    """The address if a browser may safely follow it. Manifests can hold any text there."""
    return url if url and url.lower().startswith(("https://", "http://")) else ""


@cache
def _route(name: str) -> str:
    """For example, "/runs/%s"."""
    route: Any = get_resolver().reverse_dict[name]
    [(pattern, parameters)] = route[0]
    return f"/{pattern}" % dict.fromkeys(parameters, "%s")
