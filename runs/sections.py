"""Where other apps add to this one's pages and to a run's JSON, so that it never imports them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest

from runs.models import Device, Project, Run


@dataclass(frozen=True)
class Section:
    # The field of the run's JSON.
    key: str
    json: Callable[[Run], Any]
    # Included in the run page, where it finds what `context` returned as `section`.
    template: str
    context: Callable[[HttpRequest, Run], Any]
    # An expression over a run, which is loaded with it as `has_<key>`. Most runs then need no further query.
    has_any: Callable[[], Any] | None = None
    # Given what `context` returned, whether the section says that the run cannot be rerun.
    rules_out_rerun: Callable[[Any], bool] = lambda context: False


@dataclass(frozen=True)
class HomeNotice:
    """It is shown for as long as `context` gives something, and meanwhile the home page is not cached."""

    # Included in the home page, where it finds what `context` returned as `notice.context`.
    template: str
    context: Callable[[], Any]


@dataclass(frozen=True)
class WantedSection:
    """The page is cached, so `context` reads only the catalog and tables that are given to `watch`."""

    # Included in /wanted, where it finds what `context` returned as `section`, and the chosen GPU as `device`.
    template: str
    # It takes that GPU, or None for all of them.
    context: Callable[[Device | None], Any]


@dataclass(frozen=True)
class ProjectSection:
    """The page is cached for signed-out visitors, so for them `context` reads only the catalog and watched tables."""

    # Included at the end of a project's page, where it finds what `context` returned as `section`.
    template: str
    context: Callable[[HttpRequest, Project], Any]


SECTIONS: list[Section] = []
PROJECT_SECTIONS: list[ProjectSection] = []
WANTED_SECTIONS: list[WantedSection] = []
HOME_NOTICES: list[HomeNotice] = []
# Each takes a project, and gives fields for the `claim` of its JSON.
CLAIM_FINDERS: list[Callable[[Project], dict[str, str | None]]] = []
# Each gives the paths of further pages for the sitemap, from the catalog alone.
SITEMAP_FINDERS: list[Callable[[], list[str]]] = []
