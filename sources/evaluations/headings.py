"""Listing and finding evaluations, without loading their runs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from django.db.models import Max, Q

from kernelindex.lib.web.links import path_to
from runs.catalog_facts import until_next_write
from runs.models import Protocol, Run
from runs.models.run_queries import RunQuerySet
from sources.evaluations.identity import (
    FIELDS,
    OWN_MACHINE,
    Facts,
    Identity,
    identity_of,
    title_of,
)
from sources.evaluations.problems import problem_numbers
from sources.evaluations.published import Evaluation, gather
from sources.kit.pytorch import CANDIDATE_INTERFACE

_LEVEL_IN_SLUG = re.compile(r"level-(\d)-")
_OF_ONE_RUN = ("title", "workload", "dtypes")


class Heading(NamedTuple):
    """What it takes to link to an evaluation, and to find its runs."""

    identity: Identity
    author: str
    # Of its newest run.
    published_at: datetime
    condition: Q

    @property
    def slug(self) -> str:
        return self.identity.slug

    @property
    def title(self) -> str:
        return title_of(self.author, self.identity.level)

    def get_absolute_url(self) -> str:
        return path_to("evaluation", self.slug)


def find_heading(slug: str) -> Heading | None:
    level = _LEVEL_IN_SLUG.match(slug)
    found = _headings_of_level(int(level[1])) if level else []
    return next((heading for heading in found if heading.slug == slug), None)


@until_next_write
def _headings_of_level(level: int) -> list[Heading]:
    return headings(Run.objects.all(), level)


def load_evaluation(heading: Heading) -> Evaluation:
    """With the latest run of each sample, which may be retracted. It has none if all are from a project's branches.

    It loads no superseded run, of which a project adds a file's worth with every commit.
    """
    runs, level = Run.objects.filter(heading.condition), heading.identity.level
    if latest := gather(runs.filter(superseded_by=None, is_off_main=False), level):
        return latest[0]
    newest = runs.order_by("-published_at", "id").values("id")[:1]
    return replace(gather(Run.objects.filter(id__in=newest), level)[0], samples=())


def headings(runs: RunQuerySet, level: int | None = None) -> list[Heading]:
    """Of the evaluations that these runs are part of, the newest first. It loads no run."""
    protocols = Protocol.objects.filter(spec__contains=OWN_MACHINE)
    kernels = runs.filter(group__protocol__in=protocols, implementation__interface=CANDIDATE_INTERFACE)
    pages: dict[int, list[str]] = defaultdict(list)
    for page, (its_level, _) in problem_numbers(level).items():
        pages[its_level].append(page)
    found = [heading for each, slugs in pages.items() for heading in _headings(kernels, each, slugs)]
    return sorted(found, key=lambda heading: (heading.published_at, heading.slug), reverse=True)


def _headings(kernels: RunQuerySet, level: int, pages: list[str]) -> Iterator[Heading]:
    fields = {name: field for name, field in FIELDS._asdict().items() if name not in _OF_ONE_RUN}
    rows = kernels.filter(operation__in=pages).values_list(*fields.values()).annotate(Max("published_at"))
    found: dict[Identity, list[tuple[datetime, Facts]]] = defaultdict(list)
    for *values, published_at in rows:
        facts = Facts(**dict(zip(fields, values, strict=True)), **dict.fromkeys(_OF_ONE_RUN, ""))
        found[identity_of(level, facts)].append((published_at, facts))
    for identity, alike in found.items():
        condition = Q(
            operation__in=pages,
            group__protocol=identity.protocol,
            device=identity.device,
            project_slug=identity.project,
            implementation__interface=CANDIDATE_INTERFACE,
            implementation__version__in={facts.version for _, facts in alike},
            group__workload__revision__variant__in={facts.variant for _, facts in alike},
        )
        published_at, newest = max(alike)
        yield Heading(identity, newest.version, published_at, condition)
