"""Whose notices a page must carry."""

from collections.abc import Iterable

from runs.catalog_facts import until_next_write
from runs.models import Run, Source


def credited_sources(runs: Iterable[Run]) -> list[Source]:
    """It reads only each run's `source_id`."""
    slugs = {run.source_id for run in runs}
    return [source for source in _sources_with_credit() if source.slug in slugs] if slugs else []


@until_next_write
def _sources_with_credit() -> list[Source]:
    """A catalog has a handful."""
    return list(Source.objects.exclude(credit="").order_by("slug"))
