"""Whose notices a page must carry."""

from collections.abc import Iterable

from kernelindex.lib.db.prepared import PreparedQuery
from runs.models import Run, Source

# A catalog has a handful.
_WITH_CREDIT = PreparedQuery(lambda: Source.objects.exclude(credit="").order_by("slug"))


def credited_sources(runs: Iterable[Run]) -> list[Source]:
    """It reads only each run's `source_id`."""
    slugs = {run.source_id for run in runs}
    return [source for source in _WITH_CREDIT() if source.slug in slugs] if slugs else []
