"""A source's first import: the one that runs while the catalog has none of its runs, or only some."""

from django.db.models import Max

from runs.catalog_facts import until_next_change
from runs.models import Run
from sources.models import Import, Upstream
from sources.registry import UPSTREAMS
from sources.upstream_names import source_of


def lacks_runs(upstream: str) -> bool:
    is_incomplete = Upstream.objects.filter(slug=upstream, is_incomplete=True).exists()
    return is_incomplete or not Run.objects.filter(source=source_of(upstream)).exists()


def latest_imports() -> list[Import]:
    """Of each upstream, leaving aside the checks that found nothing new."""
    imports = Import.objects.public().filter(source__in=UPSTREAMS).exclude(state=Import.State.UNCHANGED)
    newest = imports.values("source").annotate(newest=Max("id")).values("newest")
    return list(Import.objects.filter(id__in=newest).defer("skipped").order_by("source"))


def imports_to_show() -> list[Import]:
    """While a first import is under way, every upstream's latest import. Otherwise none."""
    latest = latest_imports() if _is_any_unfinished() else []
    return latest if any(_is_under_way(row) and lacks_runs(row.source) for row in latest) else []


@until_next_change
def _is_any_unfinished() -> bool:
    """Every search without an exact answer asks, and nearly always none is."""
    return Import.objects.unfinished().exists()


def _is_under_way(row: Import) -> bool:
    """One that waits to be tried again is told of on its source's page."""
    return row.state == Import.State.RUNNING or (row.state == Import.State.WAITING and not row.error)
