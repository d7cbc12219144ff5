from uuid import UUID

import pytest
from django.urls import URLResolver, get_resolver, reverse

from kernelindex.lib.web.links import path_to

SAMPLES = {
    "reference": "sha256:ab c?é#%+",
    "digest": "sha256:" + "a" * 64,
    "sha256": "a" * 64,
    "extension": "bib",
    "job_id": UUID(int=1),
    "submission_id": UUID(int=1),
}


def own_routes(patterns):
    for pattern in patterns:
        if not isinstance(pattern, URLResolver):
            yield pattern
        elif str(pattern.pattern) not in ("admin/", "accounts/"):
            yield from own_routes(pattern.url_patterns)


ROUTES = list(own_routes(get_resolver().url_patterns))


def test_every_route_has_a_name_of_its_own():
    names = [route.name for route in ROUTES]
    assert len(names) > 70
    assert None not in names
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
def test_a_link_by_name_is_what_django_reverses(route):
    arguments = [SAMPLES.get(parameter, 7) for parameter in route.pattern.regex.groupindex]
    assert path_to(route.name, *arguments) == reverse(route.name, args=arguments)
